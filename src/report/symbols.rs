//! Demangling of the symbols that messages and stored reasons contain.

use crate::ir::names;

use crate::project::format_display_name;

/// Returns the short name of `symbol`, also for a SIMD clone or a suffix that the demangler rejects.
pub fn format_symbol(symbol: &str) -> String {
    demangle_symbols(&format_display_name(symbol))
}

/// Demangles each C++ symbol in `text`. Suffixes such as `.avx2` and `.isra.0` are preserved.
pub fn demangle_symbols(text: &str) -> String {
    let demangle_token = |token: &str| {
        let symbol = token.trim_end_matches(|c| !is_symbol_character(c));
        // The prefix of a SIMD clone is not part of the C++ name.
        let scalar_symbol = names::strip_simd_prefix(symbol);
        let prefix = &symbol[..symbol.len() - scalar_symbol.len()];
        format!("{prefix}{}{}", format_display_name(scalar_symbol), &token[symbol.len()..])
    };
    text.split_inclusive(|c| !is_symbol_character(c)).map(demangle_token).collect()
}

fn is_symbol_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}
