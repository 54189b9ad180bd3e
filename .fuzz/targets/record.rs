//! A parsed record must survive a round trip through its text, and its analysis must not panic.
#![no_main]

use clonescan::analysis::UnitAnalysis;
use clonescan::format::record;
use clonescan::ir::Group;
use clonescan::lint::advice::{AdvisedFunction, compute_advice};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(mut units) = record::read_records(data) else { return };
    units.push(record::join_partitions(units.clone()));
    for mut unit in units {
        assert_eq!(record::read_records(record::format_record(&unit).as_bytes()).unwrap(), [unit.clone()]);
        unit.groups.iter_mut().for_each(Group::sort_variants);
        let analysis = UnitAnalysis::new(&unit);
        for id in analysis.list_all_variants() {
            analysis.format_verdict_reason(id, &str::to_owned);
        }
        for finding in analysis.collect_findings(&str::to_owned) {
            analysis.format_finding(&finding, &str::to_owned);
        }
        compute_advice(analysis.list_analyzed_groups().map(|(group_id, _)| AdvisedFunction {
            analysis: &analysis,
            group_id,
            findings: &[],
            repeat_count: 0,
        }));
    }
});
