//! Finds and parses the records in a dump or a section, in any format version up to [`VERSION`].
//!
//! Lines belong to the most recent line of their parent kind: `setting` and `variant` to a `group`, and `region`
//! to a `code`. A variant uses the most recent `code`, which several variants can share.

use std::sync::Arc;

use bstr::ByteSlice;
use serde::de::DeserializeOwned;

use super::fields::{Fields, ParseResult, format_field_error, read_location};
use super::{HEADER_PREFIX, VERSION, version_1};
use crate::ir::{
    AutoCopy, BuildMode, Call, Code, CompileContext, CopyReason, EmissionStatus, FeatureTest, Features, Gap,
    Group, Operation, Profile, Region, Rejection, RejectionReason, Size, Unit, Variant, VectorLoop,
};

/// Bounds the analysis time, because variants are compared pairwise.
const MAX_VARIANT_COUNT: usize = 1_000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(
        "line {line}: the record has format version {found}, but this clonescan reads versions 1 to {VERSION}; upgrade clonescan"
    )]
    UnsupportedVersion { line: usize, found: u32 },
    #[error("line {line}: the record is truncated before its `end` line; rebuild the file")]
    Truncated { line: usize },
    #[error("line {line}: not a valid record: {message}; rebuild the file")]
    Malformed { line: usize, message: String },
}

/// Parses every record in `text`, and ignores the lines outside records.
pub fn read_records(text: &[u8]) -> Result<Vec<Unit>, Error> {
    let mut lines = (1..).zip(text.lines()).map(|(line_number, line)| (line_number, line.trim_ascii()));
    let mut units = Vec::new();
    while let Some((line_number, line)) = lines.next() {
        // A linker may pad between the sections that it joins, and an editor may add a byte order mark.
        let line = line.trim_start_with(|c| c == '\0' || c == '\u{feff}');
        if line.starts_with(HEADER_PREFIX.as_bytes()) {
            units.push(read_unit((line_number, line), &mut lines)?);
        }
    }
    Ok(units)
}

type Line<'t> = (usize, &'t [u8]);

fn read_unit<'t>(
    (header_number, header): Line<'t>,
    lines: &mut impl Iterator<Item = Line<'t>>,
) -> Result<Unit, Error> {
    let create_error = |line: usize| move |message: String| Error::Malformed { line, message };
    let mut fields = Fields::new(header).map_err(create_error(header_number))?;
    let version =
        fields.read_field().and_then(|_| fields.read_number()).map_err(create_error(header_number))?;
    if version > VERSION {
        return Err(Error::UnsupportedVersion { line: header_number, found: version });
    }
    let mut reader = Reader::default();
    reader.read_header(version, fields).map_err(create_error(header_number))?;

    let mut lines = lines.filter(|(_, line)| !line.is_empty()).peekable();
    let mut last_number = header_number;
    while let Some((line_number, line)) = lines.next() {
        last_number = line_number;
        match Fields::new(line).and_then(|fields| reader.read_line(fields)) {
            Ok(true) => return Ok(reader.unit),
            Ok(false) => {}
            Err(_) if line.starts_with(HEADER_PREFIX.as_bytes()) || lines.peek().is_none() => break,
            Err(message) => return Err(create_error(line_number)(message)),
        }
    }
    Err(Error::Truncated { line: last_number })
}

#[derive(Default)]
struct Reader {
    version: u32,
    unit: Unit,
    code: Option<Arc<Code>>,
    line_count: usize,
}

impl Reader {
    fn read_header(&mut self, version: u32, mut fields: Fields<'_>) -> ParseResult<()> {
        if version == 0 {
            return Err(format_field_error("a format version of 1 or more", "0"));
        }
        (self.version, self.unit.stage, self.unit.source) =
            (version, fields.read_keyword()?, fields.read_text()?);
        if version > 1 {
            (self.unit.architecture, self.unit.origins) =
                (fields.read_text()?, fields.read_list(Fields::read_text)?);
            self.unit.gcc_version = fields.read_number()?;
        }
        if version > 2 {
            self.unit.mode = fields.read_keyword()?;
        }
        fields.finish()
    }

    /// Parses one line after the header. Returns true for the `end` line.
    fn read_line(&mut self, mut line: Fields<'_>) -> ParseResult<bool> {
        self.line_count += 1;
        let fields = &mut line;
        match fields.read_field()? {
            "gap" => self.unit.gaps.push(read_reason(fields, self.version, Gap::Text)?),
            "group" => self.unit.groups.extend([read_group(fields)?]),
            "setting" => {
                let group =
                    self.unit.groups.last_mut().ok_or("a `setting` line precedes the first `group` line")?;
                (group.is_duplicated_per_unit, group.context) =
                    (fields.read_keyword()?, read_compile_context(fields)?);
                if self.version > 2 {
                    (group.context.has_raised_baseline, group.required_targets) =
                        (fields.read_keyword()?, fields.read_list(Fields::read_text)?);
                }
            }
            "code" if self.version == 1 => self.code = Some(Arc::new(version_1::read_code(fields)?)),
            "code" => self.code = Some(Arc::new(read_code(fields)?)),
            "region" => {
                let code = Arc::make_mut(
                    self.code.as_mut().ok_or("a `region` line precedes the first `code` line")?,
                );
                Arc::make_mut(&mut code.profile).regions.push(read_region(fields)?);
            }
            "variant" => {
                let code = self.code.clone().ok_or("a `variant` line precedes the first `code` line")?;
                let variants = &mut self
                    .unit
                    .groups
                    .last_mut()
                    .ok_or("a `variant` line precedes the first `group` line")?
                    .variants;
                if variants.len() == MAX_VARIANT_COUNT {
                    return Err(format!("a group has more than {MAX_VARIANT_COUNT} variants"));
                }
                variants.push(read_variant(fields, code)?);
            }
            "copy" => {
                let copy = read_copy(fields, self.version)?;
                if self.version == 2 && copy.reason == CopyReason::Text("on trial".to_owned()) {
                    self.unit.mode = BuildMode::Trial;
                }
                self.unit.copies.push(copy);
            }
            "refusal" => self.unit.rejections.push(read_rejection(fields, self.version)?),
            "end" => {
                let (expected, actual): (usize, _) = (fields.read_number()?, self.line_count);
                if expected != actual {
                    return Err(format!(
                        "the `end` line specifies {expected} lines, but the record has {actual}"
                    ));
                }
                return Ok(true);
            }
            other => return Err(format!("unknown line kind `{other:.40}`")),
        }
        line.finish().map(|()| false)
    }
}

fn read_group(fields: &mut Fields<'_>) -> ParseResult<Group> {
    let group = Group {
        name: fields.read_text()?,
        origin: fields.read_text()?,
        location: fields.read_parts(read_location)?,
        kind: fields.read_keyword()?,
        is_shared: fields.read_keyword()?,
        is_resolver_removed: fields.read_keyword()?,
        dispatch_order: fields.read_list(Fields::read_text)?,
        ..Group::default()
    };
    if group.dispatch_order.len() > MAX_VARIANT_COUNT {
        return Err(format!(
            "a resolver has {} targets, more than {MAX_VARIANT_COUNT}",
            group.dispatch_order.len()
        ));
    }
    Ok(group)
}

fn read_compile_context(fields: &mut Fields<'_>) -> ParseResult<CompileContext> {
    let read_feature_test = |fields: &mut Fields<'_>| {
        Ok(FeatureTest {
            name: fields.read_text()?,
            features: Features(fields.read_hex()?),
            location: read_location(fields)?,
        })
    };
    Ok(CompileContext {
        optimization: fields.read_keyword()?,
        instrumentation: fields.read_list(Fields::read_keyword)?,
        may_throw: fields.read_keyword()?,
        feature_tests: fields.read_list(read_feature_test)?,
        ..CompileContext::default()
    })
}

fn read_code(fields: &mut Fields<'_>) -> ParseResult<Code> {
    Ok(Code {
        digest: fields.read_hex()?,
        rounding_hash: fields.read_hex()? as u64,
        contracts: fields.read_keyword()?,
        has_loop: fields.read_keyword()?,
        vector_loops: fields.read_list(|fields| {
            Ok(VectorLoop { width: fields.read_number()?, location: read_location(fields)? })
        })?,
        profile: Arc::new(Profile {
            instruction_count: fields.read_number()?,
            has_fma: fields.read_keyword()?,
            encoding: fields.read_keyword()?,
            is_jump: fields.read_keyword()?,
            is_partial: fields.read_keyword()?,
            requirements: fields.read_list(Fields::read_text)?,
            regions: Vec::new(),
        }),
    })
}

fn read_region(fields: &mut Fields<'_>) -> ParseResult<Region> {
    let read_operation_count = |fields: &mut Fields<'_>| {
        Ok((
            Operation {
                name: fields.read_text()?.into(),
                width: fields.read_number()?,
                class: fields.read_keyword()?,
            },
            fields.read_number()?,
        ))
    };
    let mut region =
        Region { depth: fields.read_number()?, operations: fields.read_list(read_operation_count)? };
    region.merge_duplicates();
    Ok(region)
}

fn read_variant(fields: &mut Fields<'_>, code: Arc<Code>) -> ParseResult<Variant> {
    Ok(Variant {
        symbol: fields.read_text()?,
        target: fields.read_text()?,
        features: Features(fields.read_hex()?),
        selector: fields.read_keyword()?,
        tuning: fields.read_number()?,
        has_external_users: fields.read_keyword()?,
        fingerprint: fields.read_hex()? as u64,
        code,
        calls: fields.read_list(|fields| {
            Ok(Call {
                symbol: fields.read_text()?,
                in_loop: fields.read_keyword()?,
                callee: fields.read_keyword()?,
            })
        })?,
        emission: fields.read_parts(|fields| match fields.read_field()? {
            "emitted" => Ok(EmissionStatus::Emitted),
            "dropped" => Ok(EmissionStatus::Dropped),
            "replaced" => fields.read_text().map(EmissionStatus::Replaced),
            other => Err(format_field_error("one of emitted, dropped, replaced", other)),
        })?,
        size: read_size(fields)?,
    })
}

fn read_copy(fields: &mut Fields<'_>, version: u32) -> ParseResult<AutoCopy> {
    Ok(AutoCopy {
        symbol: fields.read_text()?,
        function: fields.read_text()?,
        target: fields.read_text()?,
        location: fields.read_parts(read_location)?,
        is_shared: fields.read_keyword()?,
        reason: read_reason(fields, version, CopyReason::Text)?,
        size: read_size(fields)?,
    })
}

fn read_rejection(fields: &mut Fields<'_>, version: u32) -> ParseResult<Rejection> {
    Ok(Rejection {
        function: fields.read_text()?,
        target: fields.read_text()?,
        location: fields.read_parts(read_location)?,
        reason: read_reason(fields, version, RejectionReason::Text)?,
    })
}

/// Before format version 3 the field is English text, which `from_text` wraps.
fn read_reason<T: DeserializeOwned>(
    fields: &mut Fields<'_>,
    version: u32,
    from_text: fn(String) -> T,
) -> ParseResult<T> {
    let text = fields.read_text()?;
    if version < 3 {
        return Ok(from_text(text));
    }
    let value = if text.starts_with('{') {
        text.parse().map_err(|_| format_field_error("a TOML inline table", &text))?
    } else {
        toml::Value::from(&*text)
    };
    value.try_into().map_err(|_| format_field_error("a known reason", &text))
}

fn read_size(fields: &mut Fields<'_>) -> ParseResult<Size> {
    let field = fields.read_field()?;
    let digits = field.strip_prefix('~');
    let bytes: u32 =
        digits.unwrap_or(field).parse().map_err(|_| format_field_error("a size in bytes", field))?;
    Ok(Size { bytes: bytes.into(), is_estimate: digits.is_some() })
}
