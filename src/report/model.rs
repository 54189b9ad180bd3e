//! The data model of the report. docs/report.schema.json describes its JSON, which the HTML page also reads.

use crate::ir::EmissionStatus;
use crate::ir::plan::Plan;
use serde::Serialize;

use super::measured::{Measurement, Speedup, estimate_speedups, list_measurements};
use super::remedies::Remedies;
use super::symbols::{demangle_symbols, format_symbol};
use super::totals::{Target, VerdictCounts, count_verdicts};
use super::wording::{self, Recommendation};
use crate::project::{Project, demangle, format_display_name};

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report<'u> {
    schema_version: u32,
    summary: Vec<String>,
    units: usize,
    sizes_are_estimates: bool,
    totals: VerdictCounts,
    targets: Vec<Target<'u>>,
    functions: Vec<Function<'u>>,
    advice: Vec<Advice<'u>>,
    caveat: &'static str,
    auto: Vec<AutoCopy<'u>>,
    #[serde(rename = "refusals")]
    rejections: Vec<Rejection<'u>>,
    measurements: Vec<Measurement<'u>>,
    speedups: Vec<Speedup<'u>>,
}

#[derive(Serialize)]
struct Function<'u> {
    name: String,
    short_name: String,
    symbol: &'u str,
    file: &'u str,
    line: u32,
    wasted_bytes: u64,
    repeats: u64,
    dispatch: &'u [String],
    variants: Vec<Variant<'u>>,
    findings: Vec<Finding<'u>>,
}

#[derive(Serialize)]
struct Variant<'u> {
    target: &'u str,
    symbol: &'u str,
    verdict: &'static str,
    /// The target of the kept variant that this one duplicates, or its own target.
    same_as: &'u str,
    reason: String,
    bytes: u64,
    bytes_are_estimates: bool,
    removed: bool,
}

#[derive(Serialize)]
struct Finding<'u> {
    id: &'static str,
    summary: &'static str,
    message: String,
    remedy: String,
    targets: Vec<&'u str>,
}

#[derive(Serialize)]
struct Advice<'u> {
    current: Vec<&'u str>,
    functions: usize,
    lists: Vec<TargetListOption<'u>>,
    recommendations: Vec<Recommendation>,
}

#[derive(Serialize)]
struct TargetListOption<'u> {
    targets: Vec<&'u str>,
    saves_bytes: u64,
    functions_that_lose: Vec<String>,
}

#[derive(Serialize)]
struct AutoCopy<'u> {
    name: String,
    short_name: String,
    symbol: &'u str,
    file: &'u str,
    line: u32,
    target: &'u str,
    reason: String,
    bytes: u64,
}

#[derive(Serialize)]
struct Rejection<'u> {
    symbol: &'u str,
    file: &'u str,
    line: u32,
    target: &'u str,
    reason: String,
    message: String,
}

impl<'u> Report<'u> {
    pub fn new(project: &Project<'u>, plan: &'u Plan) -> Self {
        let (totals, targets) = count_verdicts(project);
        let convert_list = |list: crate::lint::advice::TargetList<'_, 'u>| TargetListOption {
            targets: list.targets,
            saves_bytes: list.saved_size.bytes,
            functions_that_lose: list
                .affected_functions
                .iter()
                .map(|member| demangle(&member.get_group().name))
                .collect(),
        };
        let advice = project.compute_advice();
        let remedies = Remedies::new(&advice);
        let advice = advice.into_iter().map(|advice| Advice {
            recommendations: Recommendation::list_all(&advice),
            current: advice.current_targets,
            functions: advice.function_count,
            lists: advice.lists.into_iter().map(convert_list).collect(),
        });
        let copies = project.copies.iter().map(|copy| AutoCopy {
            name: demangle(&copy.function),
            short_name: format_symbol(&copy.function),
            symbol: &copy.symbol,
            file: &copy.location.file,
            line: copy.location.line,
            target: &copy.target,
            reason: demangle_symbols(&copy.reason.format_message(&format_display_name)),
            bytes: copy.size.bytes,
        });
        let rejections = project.rejections.iter().map(|&rejection| Rejection {
            symbol: &rejection.function,
            file: &rejection.location.file,
            line: rejection.location.line,
            target: &rejection.target,
            reason: demangle_symbols(&rejection.reason.to_string()),
            message: wording::format_rejection(rejection),
        });
        Self {
            schema_version: SCHEMA_VERSION,
            summary: wording::format_summary(project, &totals, plan),
            units: project.count_units(),
            sizes_are_estimates: totals.bytes.is_estimate
                || project.copies.iter().any(|copy| copy.size.is_estimate),
            totals,
            targets,
            functions: project.list_functions().map(|function| Function::new(function, &remedies)).collect(),
            advice: advice.collect(),
            caveat: wording::get_caveat(plan),
            auto: copies.collect(),
            rejections: rejections.collect(),
            measurements: list_measurements(plan),
            speedups: estimate_speedups(plan),
        }
    }
}

impl<'u> Function<'u> {
    fn new(function: crate::project::Function<'_, 'u>, remedies: &Remedies) -> Self {
        let (analysis, group) = (function.analysis, function.group);
        let variants = function.list_variants().map(|(id, variant, verdict)| Variant {
            target: &variant.target,
            symbol: &variant.symbol,
            verdict: verdict.as_str(),
            same_as: &analysis.get_variant(analysis.resolve_redundant(id)).target,
            reason: demangle_symbols(&analysis.format_verdict_reason(id, &format_display_name)),
            bytes: variant.size.bytes,
            bytes_are_estimates: variant.size.is_estimate,
            removed: variant.emission != EmissionStatus::Emitted,
        });
        let findings = function.findings.iter().map(|finding| Finding {
            id: finding.rule.get_id(),
            summary: finding.rule.get_summary(),
            message: demangle_symbols(&function.format_finding(finding)),
            remedy: demangle_symbols(&remedies.format_remedy(function, finding)),
            targets: finding.list_variants().map(|id| analysis.get_variant(id).target.as_str()).collect(),
        });
        Self {
            name: function.format_name(),
            short_name: function.format_short_name(),
            symbol: &group.name,
            file: &group.location.file,
            line: group.location.line,
            wasted_bytes: function.compute_wasted_size().bytes,
            repeats: function.repeat_count,
            dispatch: &group.dispatch_order,
            variants: variants.collect(),
            findings: findings.collect(),
        }
    }
}
