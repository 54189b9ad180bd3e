//! Shortens demangled C++ names for messages and baselines, and matches them against user patterns.
//!
//! ```text
//! demangled                   int Vec<3ul>::sum(int const*) const
//! shorten_name                Vec<3>::sum
//! strip_template_arguments    Vec::sum
//! ```

use super::{strip_optimization_suffixes, strip_suffixes};

/// Messages abbreviate a name that is longer than this many bytes.
const MAX_DISPLAY_LENGTH: usize = 60;

/// Whether a user's `pattern` matches the function. The pattern may be the symbol, or the source name with or
/// without its parameters, template arguments and outer scopes. A trailing `*` matches any suffix.
pub fn matches_pattern(pattern: &str, symbol: &str, demangled: &str) -> bool {
    let remove_spaces = |text: &str| text.replace(' ', "");
    let pattern = remove_spaces(pattern);
    let is_match =
        |name: &str| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start));
    let short_name = shorten_name(demangled);
    let spellings = [short_name.clone(), strip_template_arguments(&short_name), demangled.to_owned()]
        .map(|name| remove_spaces(&name));
    let has_inner_scope_match =
        |name: &String| name.match_indices("::").any(|(index, _)| is_match(&name[index + 2..]));
    is_match(symbol)
        || is_match(strip_suffixes(symbol))
        || spellings.iter().any(|name| is_match(name))
        || spellings[..2].iter().any(has_inner_scope_match)
}

/// `Vec<3>::sum` for `int (anonymous namespace)::Vec<3ul>::sum(int const*) const [clone .isra.0]`.
pub fn shorten_name(demangled: &str) -> String {
    let omitted = ["(anonymous namespace)::", "[abi:cxx11]", "__cxx11::"];
    let full = omitted.iter().fold(demangled.to_owned(), |name, omitted| name.replace(omitted, ""));
    let full = full.split(" [clone ").next().unwrap_or_default();
    let parameters_start = full.rfind(')').and_then(|close| find_open_parenthesis(&full[..close]));
    let name = &full[..parameters_start.unwrap_or(full.len())];
    // A template instance starts with its return type. An operator's name may contain spaces and brackets.
    let before_operator = &name[..name.find("operator").unwrap_or(name.len())];
    let start = list_top_level_chars(before_operator)
        .filter(|&(_, c)| c == ' ')
        .last()
        .map_or(0, |(index, _)| index + 1);
    simplify_integer_arguments(name[start..].trim_start_matches(['*', '&']))
}

/// The name for reports: the result of [`shorten_name`], with template arguments elided if it exceeds
/// `MAX_DISPLAY_LENGTH`, and with the suffix of an OpenMP region.
pub fn format_display_name(symbol: &str, demangled: &str) -> String {
    if symbol == demangled {
        return symbol.to_owned();
    }
    let short_name = shorten_name(demangled);
    let mut name = short_name.clone();
    if short_name.len() > MAX_DISPLAY_LENGTH && short_name.contains('<') {
        name = strip_template_arguments(&short_name) + "<...>";
    }
    name + &strip_optimization_suffixes(symbol)[strip_suffixes(symbol).len()..]
}

/// The name for diagnostics: `demangled` with its parameters, as in GCC's own, unless it exceeds
/// `MAX_DISPLAY_LENGTH`.
pub fn format_diagnostic_name(symbol: &str, demangled: String) -> String {
    if demangled.len() <= MAX_DISPLAY_LENGTH { demangled } else { format_display_name(symbol, &demangled) }
}

/// The key of the function in a baseline: the template's name for a template instance, and otherwise the
/// symbol, which distinguishes overloads.
pub fn format_baseline_name(symbol: &str, demangled: &str) -> String {
    let short_name = shorten_name(demangled);
    let template = strip_template_arguments(&short_name);
    if symbol == demangled || template == short_name {
        symbol.to_owned()
    } else {
        template + &symbol[strip_suffixes(symbol).len()..]
    }
}

/// The byte offset of the innermost parenthesis that is still open at the end of `text`.
fn find_open_parenthesis(text: &str) -> Option<usize> {
    let mut depth = 1;
    for (index, c) in text.char_indices().rev() {
        depth += i32::from(c == ')') - i32::from(c == '(');
        if depth == 0 {
            return Some(index);
        }
    }
    None
}

/// The characters of `text` outside all `<>`, `()` and `[]`, with their byte offsets.
fn list_top_level_chars(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    text.char_indices().filter(move |&(_, c)| {
        depth += i32::from(matches!(c, '<' | '(' | '['));
        let is_outside = depth == 0;
        depth -= i32::from(matches!(c, '>' | ')' | ']') && depth > 0);
        is_outside
    })
}

/// `Vec::sum` for `Vec<3>::sum<int>`, which all instances of one template share.
pub fn strip_template_arguments(short_name: &str) -> String {
    let (scope, operator) = short_name.split_at(short_name.find("operator").unwrap_or(short_name.len()));
    // Skip the operator's first character, which may itself be `<`.
    let search_start = "operator<".len();
    let operator_end = match operator.get(search_start..).and_then(|rest| rest.find('<')) {
        Some(offset) if operator.ends_with('>') => search_start + offset,
        _ => operator.len(),
    };
    list_top_level_chars(scope).map(|(_, c)| c).chain(operator[..operator_end].trim_end().chars()).collect()
}

/// `Vec<3>` for `Vec<3ul>`, or for `Vec<(unsigned long)3>` as other demanglers print it.
fn simplify_integer_arguments(name: &str) -> String {
    let strip_cast = |part: &'_ str| {
        let cast = part.trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let value =
            cast.map(|(_, value)| value).filter(|value| value.starts_with(|c: char| c.is_ascii_digit()));
        value.map_or(part.to_owned(), |value| {
            format!("{}{value}", if part.starts_with(' ') { " " } else { "" })
        })
    };
    let name: String = name.split_inclusive(['<', ',']).map(strip_cast).collect();
    let tokens = name.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let strip_literal_suffix = |token: &str| {
        if token.starts_with(|c: char| c.is_ascii_digit()) {
            token.replace(['u', 'l'], "")
        } else {
            token.to_owned()
        }
    };
    tokens.map(strip_literal_suffix).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shorten_name_removes_return_type_and_parameters() {
        for (demangled, short_name, template) in [
            ("plain", "plain", "plain"),
            ("Vec<3ul>::sum(int const*, int) const", "Vec<3>::sum", "Vec::sum"),
            ("std::pair<int, int> (anonymous namespace)::f<char*>(void (*)(int))", "f<char*>", "f"),
            ("float* a::g<2u>(float*) [clone .isra.0]", "a::g<2>", "a::g"),
            ("V<(unsigned long)3, (short)1>::name[abi:cxx11]()", "V<3, 1>::name", "V::name"),
            ("operator<(S, S)", "operator<", "operator<"),
            ("bool operator< <int>(S<int>, S<int>)", "operator< <int>", "operator<"),
            ("S<int>::operator()(int)", "S<int>::operator()", "S::operator()"),
            ("S::operator>>(int)", "S::operator>>", "S::operator>>"),
        ] {
            assert_eq!(
                (&*shorten_name(demangled), &*strip_template_arguments(short_name)),
                (short_name, template)
            );
        }
    }

    #[test]
    fn pattern_matches_without_scopes_or_arguments() {
        let demangled = "void (anonymous namespace)::dsp::mix<float, 4ul>(float*, int)";
        for pattern in ["mix", "dsp::mix", "mix<float, 4>", "dsp::mix<float,4>", "mi*", "_Zsym", demangled] {
            assert!(matches_pattern(pattern, "_Zsym.isra.0", demangled), "{pattern}");
        }
        for pattern in ["void", "ix", "dsp", "mix<int>", "float"] {
            assert!(!matches_pattern(pattern, "_Zsym", demangled), "{pattern}");
        }
    }
}
