#![no_main]

use clonescan::format::baseline::Baseline;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(baseline) = Baseline::parse(text) {
        assert_eq!(Baseline::parse(&baseline.to_string()), Ok(baseline));
    }
});
