use super::*;
use crate::analysis::tests::{add_call, create_group, create_unit, create_variant};
use crate::ir::{
    AutoCopy, BuildMode, CompileContext, CopyReason, EmissionStatus, FeatureGain, FeatureTest, Features,
    FloatCause, Gap, Group, Rejection, RejectionReason, Size, SourceLocation, Unit, Variant,
};

fn create_sample() -> Unit {
    let mut removed = add_call(create_variant("f", "arch=a,b", 3, 2), "operator<\n%20");
    removed.emission = EmissionStatus::Replaced("f.default".into());
    let mut group = create_group("f", [create_variant("f", "default", 0, 1), removed]);
    group.location = SourceLocation { file: "C:\\my \"é\".c".into(), line: 7 };
    let test = FeatureTest {
        name: "__AVX2__".into(),
        features: Features(4),
        location: SourceLocation { file: "a.h".into(), line: 3 },
    };
    group.is_duplicated_per_unit = true;
    group.context = CompileContext {
        optimization: OptimizationLimit::VeryCheapCostModel,
        instrumentation: vec![Instrumentation::ThreadSanitizer],
        may_throw: true,
        feature_tests: vec![test],
        has_raised_baseline: false,
    };
    let copy = AutoCopy {
        function: String::new(),
        symbol: "g.auto".into(),
        location: SourceLocation::default(),
        is_shared: false,
        target: String::new(),
        reason: CopyReason::Text("-".into()),
        size: Size::default(),
    };
    let (architecture, origins, gaps) = ("x86".into(), vec!["c,d.c".into()], vec![Gap::Text("a gap".into())]);
    let rejections = vec![Rejection {
        function: "h".into(),
        target: String::new(),
        location: SourceLocation::default(),
        reason: RejectionReason::Text("it is cold".into()),
    }];
    Unit {
        source: "a b.c".into(),
        gcc_version: 12,
        rejections,
        architecture,
        origins,
        gaps,
        copies: vec![copy],
        ..create_unit([group])
    }
}

#[test]
fn record_round_trips_with_any_whitespace() {
    let text = format_record(&create_sample());
    let spaced = text.replace(' ', " \t ");
    for reformatted in [
        text.clone(),
        text.replace('\n', " \r\n\r\n"),
        format!("\u{feff}{spaced}"),
        format!("Function: f\n\0\0{text}"),
    ] {
        assert_eq!(read_records(reformatted.as_bytes()), Ok(vec![create_sample()]));
    }
}

#[test]
fn version_1_sample_parses_unchanged() {
    let (stored, sample) =
        (read_records(include_bytes!("version-1.txt")).unwrap().remove(0), create_sample());
    let extract_version_1_fields = |unit: &Unit| {
        let variants = unit.groups.raw[0]
            .variants
            .iter()
            .map(|variant| Variant { code: Default::default(), ..variant.clone() });
        let group = Group {
            variants: variants.collect(),
            is_duplicated_per_unit: false,
            context: CompileContext::default(),
            ..unit.groups.raw[0].clone()
        };
        (unit.source.clone(), unit.copies.clone(), group)
    };
    assert_eq!(extract_version_1_fields(&stored), extract_version_1_fields(&sample));
    assert_eq!(read_records(format_record(&stored).as_bytes()), Ok(vec![stored]));
}

#[test]
fn version_2_sample_parses_unchanged() {
    assert_eq!(read_records(include_bytes!("version-2.txt")), Ok(vec![create_sample()]));
}

fn create_version_3_sample() -> Unit {
    let mut unit = Unit { mode: BuildMode::Plan, gaps: vec![Gap::InternalError], ..create_sample() };
    unit.groups.raw[0].required_targets = vec!["avx".into()];
    unit.groups.raw[0].context.has_raised_baseline = true;
    unit.copies[0].reason = CopyReason::Gains(vec![
        FeatureGain::WiderVectors { width: 256, reference_width: 0, file: "a \"b\".c".into(), line: 3 },
        FeatureGain::NewOperations { operations: vec![("popcnt".into(), 0)], in_loop: true },
    ]);
    for reason in [
        RejectionReason::NoGain,
        RejectionReason::FloatResultsDiffer(FloatCause::Precision(16)),
        RejectionReason::FrameSize { size: 9, limit: 8, original_size: 8 },
    ] {
        unit.rejections.push(Rejection { reason, ..unit.rejections[0].clone() });
    }
    unit
}

#[test]
fn version_3_sample_round_trips() {
    assert_eq!(read_records(include_bytes!("version-3.txt")), Ok(vec![create_version_3_sample()]));
    assert_eq!(format_record(&create_version_3_sample()), include_str!("version-3.txt"));
}

#[test]
fn truncated_record_is_rejected() {
    let text = format_record(&create_sample());
    for length in HEADER_PREFIX.len()..text.trim_end().len() {
        assert!(read_records(&text.as_bytes()[..length]).is_err(), "{}", &text[..length]);
    }
    let remaining_lines: Vec<&str> =
        text.lines().filter(|line| !line.starts_with("variant f.default")).collect();
    assert!(read_records(remaining_lines.join("\n").as_bytes()).is_err());
}

#[test]
fn newer_version_is_reported() {
    assert_eq!(
        read_records(b"\n@clonescan 4 anything"),
        Err(Error::UnsupportedVersion { line: 2, found: 4 })
    );
}

#[test]
fn invalid_field_reports_line_and_value() {
    let error = read_records(b"\n@clonescan 3 odd a.c x86 - 12 scan\nend 1").unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 2: not a valid record: expected one of whole, partition, awaiting-link, found `odd`; rebuild the file"
    );
}

#[test]
fn group_over_variant_limit_is_rejected() {
    let too_many = create_unit([create_group("f", vec![create_variant("f", "default", 0, 1); 1001])]);
    let error = read_records(format_record(&too_many).as_bytes()).unwrap_err();
    assert!(error.to_string().contains("more than 1000"), "{error}");
}

#[test]
fn join_partitions_merges_groups() {
    let create_partition =
        |variant| Unit { stage: Stage::Partition, ..create_unit([create_group("f", [variant])]) };
    let joined = join_partitions([
        create_partition(create_variant("f", "avx", 1, 1)),
        create_partition(create_variant("f", "default", 0, 1)),
    ]);
    let targets: Vec<_> = joined.groups.raw[0].variants.iter().map(|variant| &variant.target).collect();
    assert_eq!((joined.groups.len(), joined.stage), (1, Stage::Whole));
    assert_eq!(targets, ["default", "avx"]);
}
