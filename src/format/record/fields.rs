//! Splits a record's line into fields, and a field into list items and parts.
//!
//! ```text
//! region 1 add:0:b:5,mul:0:b:2    3 fields; the third is a list of 2 items with 4 parts each
//! ```

use std::str::FromStr;

use percent_encoding::percent_decode_str;

use super::{EMPTY_FIELD, Keyword};
use crate::ir::SourceLocation;

/// Bounds the analysis time, because loops and calls are compared pairwise.
const MAX_LIST_LENGTH: usize = 100_000;

pub type ParseResult<T> = Result<T, String>;

pub fn read_location(fields: &mut Fields<'_>) -> ParseResult<SourceLocation> {
    Ok(SourceLocation { file: fields.read_text()?, line: fields.read_number()? })
}

pub fn format_field_error(expected: &str, field: &str) -> String {
    format!("expected {expected}, found `{field:.40}`")
}

/// The fields of a line, or the parts of one field.
pub struct Fields<'t> {
    remaining_text: &'t str,
    separator: u8,
}

impl<'t> Fields<'t> {
    pub fn new(line: &'t [u8]) -> ParseResult<Self> {
        Ok(Self {
            remaining_text: str::from_utf8(line).map_err(|_| "the line is not valid UTF-8")?,
            separator: b' ',
        })
    }

    pub fn read_field(&mut self) -> ParseResult<&'t str> {
        let end = self
            .remaining_text
            .bytes()
            .position(|byte| byte == self.separator || byte == b'\t')
            .unwrap_or(self.remaining_text.len());
        let field = &self.remaining_text[..end];
        self.remaining_text = self.remaining_text.get(end + 1..).unwrap_or("").trim_ascii_start();
        if field.is_empty() { Err("a field is missing".to_owned()) } else { Ok(field) }
    }

    pub fn finish(self) -> ParseResult<()> {
        if self.remaining_text.is_empty() {
            Ok(())
        } else {
            Err(format_field_error("no more fields", self.remaining_text))
        }
    }

    pub fn read_text(&mut self) -> ParseResult<String> {
        Ok(match self.read_field()? {
            EMPTY_FIELD => String::new(),
            field => percent_decode_str(field).decode_utf8_lossy().into_owned(),
        })
    }

    pub fn read_number<T: FromStr>(&mut self) -> ParseResult<T> {
        let field = self.read_field()?;
        field
            .parse()
            .map_err(|_| format_field_error(&format!("a decimal {}", std::any::type_name::<T>()), field))
    }

    pub fn read_hex(&mut self) -> ParseResult<u128> {
        let field = self.read_field()?;
        u128::from_str_radix(field, 16).map_err(|_| format_field_error("a hexadecimal number", field))
    }

    pub(super) fn read_keyword<T: Keyword>(&mut self) -> ParseResult<T> {
        let field = self.read_field()?;
        T::from_keyword(field).ok_or_else(|| {
            let keywords: Vec<&str> = T::KEYWORDS.iter().map(|&(_, keyword)| keyword).collect();
            format_field_error(&format!("one of {}", keywords.join(", ")), field)
        })
    }

    pub fn read_parts<T>(&mut self, parse: impl Fn(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        Self::parse_item(self.read_field()?, &parse)
    }

    pub fn read_list<T>(&mut self, parse: impl Fn(&mut Self) -> ParseResult<T>) -> ParseResult<Vec<T>> {
        let field = self.read_field()?;
        let count =
            if field == EMPTY_FIELD { 0 } else { 1 + field.bytes().filter(|&byte| byte == b',').count() };
        if count > MAX_LIST_LENGTH {
            return Err(format!("a list has {count} items, more than {MAX_LIST_LENGTH}"));
        }
        let mut items = Vec::with_capacity(count);
        for item in field.split(',').take(count) {
            items.push(Self::parse_item(item, &parse)?);
        }
        Ok(items)
    }

    fn parse_item<T>(text: &'t str, parse: &impl Fn(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        let mut parts = Self { remaining_text: text, separator: b':' };
        let item = parse(&mut parts)?;
        parts.finish().map(|()| item)
    }
}
