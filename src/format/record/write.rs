//! Writes a record, either as text or as assembler directives for the `.clonescan` section.
//!
//! The exact size of a function is known only to the assembler, so the section computes its decimal digits:
//!
//! ```text
//! .ascii "variant f.avx2 ... emitted "
//! .byte 48+(SIZE)/100000000%10, ..., 48+(SIZE)/1%10,10
//! ```

use std::fmt::{self, Display, Write};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{EMPTY_FIELD, HEADER_PREFIX, Keyword, SECTION, VERSION};
use crate::ir::{
    Call, Code, EmissionStatus, FeatureTest, Group, Operation, Region, Size, SourceLocation, Unit, VectorLoop,
};

/// The separators, and the bytes that would need escaping in an assembler string.
const ESCAPED_BYTES: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b',').add(b':').add(b'"').add(b'\\');

/// The number of decimal digits in a size that the assembler computes. It is enough for any function.
const SIZE_DIGIT_COUNT: u32 = 9;

pub fn format_record(unit: &Unit) -> String {
    build_lines(unit).into_iter().map(|line| format!("{line}\n")).collect()
}

/// `get_size_expression` returns an assembler expression for a symbol's exact size, if there is one.
pub fn format_section(unit: &Unit, get_size_expression: impl Fn(&str) -> Option<String>) -> String {
    let mut assembly = format!("\t.pushsection {SECTION},\"\",%progbits\n");
    for line in build_lines(unit) {
        match line.symbol_size.and_then(|(symbol, _)| get_size_expression(symbol)) {
            Some(size) => {
                let format_digit = |power: u32| format!("48+({size})/{}%10", 10u64.pow(power));
                let digits: Vec<String> = (0..SIZE_DIGIT_COUNT).rev().map(format_digit).collect();
                assembly += &format!("\t.ascii \"{} \"\n\t.byte {},10\n", line.text, digits.join(","));
            }
            None => assembly += &format!("\t.ascii \"{line}\\n\"\n"),
        }
    }
    assembly + "\t.popsection\n"
}

/// A size comes last on its line, so that the assembler can fill it in.
struct Line<'u> {
    text: String,
    symbol_size: Option<(&'u str, Size)>,
}

impl Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.symbol_size.map_or(Ok(()), |(_, size)| {
            write!(f, " {}{}", if size.is_estimate { "~" } else { "" }, size.bytes)
        })
    }
}

fn build_lines(unit: &Unit) -> Vec<Line<'_>> {
    let create_line = |text: String| Line { text, symbol_size: None };
    let (stage, source, architecture) =
        (unit.stage.to_keyword(), EscapedText(&unit.source), EscapedText(&unit.architecture));
    let mut lines = vec![create_line(format!(
        "{HEADER_PREFIX} {VERSION} {stage} {source} {architecture} {} {} {}",
        format_strings(&unit.origins),
        unit.gcc_version,
        unit.mode.to_keyword()
    ))];
    lines.extend(unit.gaps.iter().map(|gap| create_line(format!("gap {}", format_reason(gap)))));
    for group in &unit.groups {
        lines.push(create_line(format_group(group)));
        lines.push(create_line(format_compile_context(group)));
        let mut last_code = None;
        for variant in &group.variants {
            if last_code.replace(&variant.code) != Some(&variant.code) {
                lines.push(create_line(format_code(&variant.code)));
                lines.extend(
                    variant.code.profile.regions.iter().map(|region| create_line(format_region(region))),
                );
            }
            let emission = match &variant.emission {
                EmissionStatus::Emitted => "emitted".to_owned(),
                EmissionStatus::Replaced(replacement) => format!("replaced:{}", EscapedText(replacement)),
                EmissionStatus::Dropped => "dropped".to_owned(),
            };
            let format_call = |call: &Call| {
                format!(
                    "{}:{}:{}",
                    EscapedText(&call.symbol),
                    call.in_loop.to_keyword(),
                    call.callee.to_keyword()
                )
            };
            let text = format!(
                "variant {} {} {:x} {} {} {} {:x} {} {emission}",
                EscapedText(&variant.symbol),
                EscapedText(&variant.target),
                variant.features.0,
                variant.selector.to_keyword(),
                variant.tuning,
                variant.has_external_users.to_keyword(),
                variant.fingerprint,
                format_list(&variant.calls, format_call),
            );
            lines.push(Line { text, symbol_size: Some((&variant.symbol, variant.size)) });
        }
    }
    for copy in &unit.copies {
        let (symbol, function, target) =
            (EscapedText(&copy.symbol), EscapedText(&copy.function), EscapedText(&copy.target));
        let (location, shared, reason) =
            (format_location(&copy.location), copy.is_shared.to_keyword(), format_reason(&copy.reason));
        let text = format!("copy {symbol} {function} {target} {location} {shared} {reason}");
        lines.push(Line { text, symbol_size: Some((&copy.symbol, copy.size)) });
    }
    for rejection in &unit.rejections {
        let (function, target, reason) = (
            EscapedText(&rejection.function),
            EscapedText(&rejection.target),
            format_reason(&rejection.reason),
        );
        lines.push(create_line(format!(
            "refusal {function} {target} {} {reason}",
            format_location(&rejection.location)
        )));
    }
    lines.push(create_line(format!("end {}", lines.len())));
    lines
}

fn format_group(group: &Group) -> String {
    format!(
        "group {} {} {} {} {} {} {}",
        EscapedText(&group.name),
        EscapedText(&group.origin),
        format_location(&group.location),
        group.kind.to_keyword(),
        group.is_shared.to_keyword(),
        group.is_resolver_removed.to_keyword(),
        format_strings(&group.dispatch_order),
    )
}

fn format_compile_context(group: &Group) -> String {
    let format_test = |test: &FeatureTest| {
        format!("{}:{:x}:{}", EscapedText(&test.name), test.features.0, format_location(&test.location))
    };
    let context = &group.context;
    format!(
        "setting {} {} {} {} {} {} {}",
        group.is_duplicated_per_unit.to_keyword(),
        context.optimization.to_keyword(),
        format_list(&context.instrumentation, |kind| kind.to_keyword().to_owned()),
        context.may_throw.to_keyword(),
        format_list(&context.feature_tests, format_test),
        context.has_raised_baseline.to_keyword(),
        format_strings(&group.required_targets),
    )
}

fn format_code(code: &Code) -> String {
    let format_vector_loop = |vector_loop: &VectorLoop| {
        format!("{}:{}", vector_loop.width, format_location(&vector_loop.location))
    };
    let profile = &code.profile;
    format!(
        "code {:x} {:x} {} {} {} {} {} {} {} {} {}",
        code.digest,
        code.rounding_hash,
        code.contracts.to_keyword(),
        code.has_loop.to_keyword(),
        format_list(&code.vector_loops, format_vector_loop),
        profile.instruction_count,
        profile.has_fma.to_keyword(),
        profile.encoding.to_keyword(),
        profile.is_jump.to_keyword(),
        profile.is_partial.to_keyword(),
        format_strings(&profile.requirements),
    )
}

fn format_region(region: &Region) -> String {
    let format_operation_count = |(operation, count): &(Operation, u32)| {
        format!(
            "{}:{}:{}:{count}",
            EscapedText(&operation.name),
            operation.width,
            operation.class.to_keyword()
        )
    };
    format!("region {} {}", region.depth, format_list(&region.operations, format_operation_count))
}

/// Formats a reason without fields as its name, and any other as a TOML inline table.
fn format_reason(reason: &impl serde::Serialize) -> String {
    let value = toml::Value::try_from(reason).expect("every reason is representable in TOML");
    EscapedText(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)).to_string()
}

fn format_strings(items: &[String]) -> String {
    format_list(items, |item| EscapedText(item).to_string())
}

fn format_location(location: &SourceLocation) -> String {
    format!("{}:{}", EscapedText(&location.file), location.line)
}

fn format_list<T>(items: &[T], format_item: impl Fn(&T) -> String) -> String {
    if items.is_empty() {
        EMPTY_FIELD.to_owned()
    } else {
        items.iter().map(format_item).collect::<Vec<_>>().join(",")
    }
}

/// Displays a string as one percent-encoded field.
struct EscapedText<'a>(&'a str);

impl Display for EscapedText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            "" => f.write_char('-'),
            EMPTY_FIELD => f.write_str("%2D"),
            text => utf8_percent_encode(text, ESCAPED_BYTES).fmt(f),
        }
    }
}
