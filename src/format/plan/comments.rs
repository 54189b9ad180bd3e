//! Preserves a user's comments when `tune` rewrites a plan.
//!
//! A comment belongs to the entry that it is in or directly above, and is written above that entry.
//!
//! ```text
//! previous text               new text
//! [[function]]                # Too large.
//! name = "mix"                [[function]]
//! copies = []  # Too large.   name = "mix"
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::{PlanFile, normalize_key};

/// An entry's name and file. `None` stands for the text before the first entry.
type Owner = Option<(String, Option<String>)>;

/// Returns `text` with the comments of `previous_text`, except those of the entries that `text` lacks.
pub fn copy_comments(previous_text: &str, text: &str) -> String {
    let owners = list_owners(text);
    let generated_comments = FxHashSet::from_iter(list_comments(text, &owners));
    let mut comments_by_owner: FxHashMap<Owner, String> = FxHashMap::default();
    for owned_comment in list_comments(previous_text, &list_owners(previous_text)) {
        if !generated_comments.contains(&owned_comment) {
            let (owner, comment) = owned_comment;
            comments_by_owner.entry(owner).or_default().extend([comment, "\n"]);
        }
    }
    let (mut result, mut copied_length) = (String::new(), 0);
    for (offset, owner) in owners {
        result += &text[copied_length..offset];
        result += &comments_by_owner.remove(&owner).unwrap_or_default();
        copied_length = offset;
    }
    result + &text[copied_length..]
}

/// Returns each owner with the offset at which its text starts, in ascending order.
fn list_owners(text: &str) -> Vec<(usize, Owner)> {
    let entries = toml::from_str::<PlanFile>(text).map(|file| file.function).unwrap_or_default();
    let mut owners = vec![(0, None)];
    for spanned in entries {
        let (offset, mut entry) = (spanned.span().start, spanned.into_inner());
        normalize_key(&mut entry);
        owners.push((offset, Some((entry.name, entry.file))));
    }
    owners
}

fn list_comments<'t>(text: &'t str, owners: &[(usize, Owner)]) -> Vec<(Owner, &'t str)> {
    let find_owner = |offset: usize| &owners[owners.partition_point(|(start, _)| *start <= offset) - 1].1;
    let mut comments = Vec::new();
    // Whole-line comments wait for the next token, which determines their owner.
    let (mut pending_comments, mut is_line_empty) = (Vec::new(), true);
    for token in Source::new(text).lex() {
        let (start, end) = (token.span().start(), token.span().end());
        match token.kind() {
            TokenKind::Whitespace => {}
            TokenKind::Newline => is_line_empty = true,
            TokenKind::Comment if is_line_empty => pending_comments.push(text[start..end].trim_end()),
            TokenKind::Comment => comments.push((find_owner(start).clone(), text[start..end].trim_end())),
            _ => {
                is_line_empty = false;
                comments
                    .extend(pending_comments.drain(..).map(|comment| (find_owner(start).clone(), comment)));
            }
        }
    }
    comments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_follow_their_entries_once() {
        let previous_text = "# Top\n# Generated\nversion = 2 # Format\n\n# Above g\n[[function]]\nname = 'g.isra.0' # In g\n\
            [[function]]\nname = 'removed' # Removed\n[[function]]\n# f()\nname = 'f'\nfile = '#.c'\n# End";
        let text = "# Generated\nversion = 2\n[[function]]\n# f()\nname = 'f'\nfile = '#.c'\n[[function]]\nname = 'g'\n";
        let expected = "# Top\n# Format\n# Generated\nversion = 2\n# End\n[[function]]\n# f()\nname = 'f'\nfile = '#.c'\n\
            # Above g\n# In g\n[[function]]\nname = 'g'\n";
        assert_eq!(copy_comments(previous_text, text), expected);
        assert_eq!(copy_comments(&previous_text.replace('\n', " \r\n"), text), expected);
        assert_eq!(copy_comments(expected, text), expected);
        assert_eq!(copy_comments("", text), text);
    }
}
