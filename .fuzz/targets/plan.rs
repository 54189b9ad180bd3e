//! A parsed plan must survive a round trip through its text.
#![no_main]

use clonescan::format::plan;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let serialize = |parsed| plan::format_plan(&parsed, &str::to_owned);
    if let Ok(written) = plan::parse_plan(text).map(serialize) {
        assert_eq!(plan::parse_plan(&written).map(serialize).as_ref(), Ok(&written));
    }
});
