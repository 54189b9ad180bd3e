//! String helpers for diagnostics, name lists and GIMPLE dumps.

/// Whether `name` matches a pattern in the whitespace-separated `list`. A trailing `*` matches any suffix.
pub fn is_listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix)))
}

/// Joins the first `max_count` items and counts the rest: "a, b and 3 more".
pub fn format_list(items: impl Iterator<Item = impl AsRef<str>>, max_count: usize) -> String {
    let mut items = items.fuse();
    let shown: Vec<String> = items.by_ref().take(max_count).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => shown.join(", "),
        omitted_count => format!("{} and {omitted_count} more", shown.join(", ")),
    }
}

/// Formats `count` with the singular or plural of `noun`: "1 variant", "2 variants".
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Removes the numbers of SSA names, temporaries, basic blocks and labels from a GIMPLE `statement`.
pub fn strip_numbering(statement: &str) -> String {
    let mut output = String::with_capacity(statement.len());
    let mut in_identifier = false;
    let mut rest = statement;
    while let Some(first) = rest.chars().next() {
        let digit_count = rest.bytes().take_while(u8::is_ascii_digit).count();
        let is_phi_source = output.ends_with('(') && statement.contains("PHI <");
        let is_numbering =
            (in_identifier && output.ends_with(['_', '.'])) || output.ends_with("<L") || is_phi_source;
        let token_length = digit_count.max(first.len_utf8());
        if digit_count == 0 || !is_numbering {
            output.push_str(&rest[..token_length]);
        }
        if digit_count == 0 && first != '.' {
            in_identifier = first.is_alphabetic() || first == '_';
        }
        rest = &rest[token_length..];
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strip_numbering_removes_ssa_versions_and_keeps_constants() {
        assert_eq!(
            strip_numbering("vect__4.12_31 = x_5(D) * 2.5e+0 + 17;"),
            "vect__._ = x_(D) * 2.5e+0 + 17;"
        );
        assert_eq!(strip_numbering("i_2 = PHI <i_9(3), 0(2)>"), "i_ = PHI <i_(), 0()>");
    }
}
