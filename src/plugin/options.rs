//! Parses the plugin's arguments, which GCC passes as `-fplugin-arg-NAME-KEY[=VALUE]`.
//!
//! ```text
//! auto=v3,v4 prune     Mode::Auto with two levels, and PruneLevel::Redundant
//! trial auto prune     Mode::Trial that includes functions without target_clones, and no pruning
//! trial plan=x.plan    Mode::Planned, because the later argument wins, and PruneLevel::Redundant
//! ```

use crate::arch::Architecture;
use crate::arch::guard;
use crate::diagnostics::arguments::{ArgumentError, ArgumentSyntax, IgnoredArgument};
use crate::format;
use crate::gcc::Argument;
use crate::ir::BuildMode;
use crate::ir::plan::Plan;
use crate::passes::multiversion::{Budget, Mode, Request};
use crate::passes::prune::PruneLevel;

#[derive(Default)]
pub struct PluginOptions {
    pub has_arguments: bool,
    /// GCC's name for the requested dump.
    pub dump_name: Option<&'static str>,
    pub record: bool,
    pub warn: bool,
    pub prune: Option<PruneLevel>,
    /// From `auto`, `trial` or `plan`.
    pub multiversioning: Option<Request>,
    pub plan_path: Option<String>,
    /// The arguments that another argument overrides, or that require a missing one.
    pub ignored_arguments: Vec<IgnoredArgument>,
}

impl PluginOptions {
    /// If two arguments conflict, the later one takes effect.
    pub fn parse(
        arguments: impl Iterator<Item = Argument>,
        architecture: Option<&dyn Architecture>,
    ) -> Result<Self, ArgumentError> {
        let (mut options, mut request) = (Self::default(), Request::default());
        // `Some` if `auto` is enabled.
        let mut auto_levels = None;
        let (mut is_trial, mut plan_path, mut is_auto_off) = (false, None, false);
        for Argument { key, value } in arguments {
            options.has_arguments = true;
            let create_error = |expected: ArgumentSyntax| {
                let argument = value.as_ref().map_or(key.clone(), |value| format!("{key}={value}"));
                ArgumentError::InvalidValue { argument, expected }
            };
            match (key.as_str(), value.as_deref()) {
                ("dump", None) => options.dump_name = options.dump_name.or(Some("tree-clonescan")),
                ("dump", Some("details")) => options.dump_name = Some("tree-clonescan-details"),
                ("dump", _) => return Err(create_error(ArgumentSyntax::Dump)),
                ("record", None) => options.record = true,
                ("warn", None) => options.warn = true,
                ("fma", None) => request.allows_fma = true,
                ("trial", None) => (is_trial, plan_path) = (true, None),
                ("plan", Some(path)) if !path.is_empty() => {
                    (is_trial, plan_path) = (false, Some(path.to_owned()))
                }
                ("plan", _) => return Err(create_error(ArgumentSyntax::Plan)),
                ("record" | "warn" | "fma" | "trial", _) => {
                    return Err(create_error(ArgumentSyntax::NoValue(key.clone())));
                }
                ("prune", None) => options.prune = Some(PruneLevel::Redundant),
                ("prune", Some("marginal")) => options.prune = Some(PruneLevel::Marginal),
                ("prune", _) => return Err(create_error(ArgumentSyntax::Prune)),
                ("auto", Some("off")) => (auto_levels, is_auto_off) = (None, true),
                ("auto", names) => auto_levels = Some(names.map(split_list).unwrap_or_default()),
                ("auto-budget", value) => match value.and_then(parse_budget) {
                    Some(budget) => request.budget = Some(budget),
                    None => return Err(create_error(ArgumentSyntax::Budget)),
                },
                ("auto-force", Some(names)) if !names.is_empty() => {
                    request.forced_patterns.extend(split_list(names))
                }
                ("auto-exclude", Some(names)) if !names.is_empty() => {
                    request.excluded_patterns.extend(split_list(names))
                }
                ("auto-force" | "auto-exclude", _) => {
                    return Err(create_error(ArgumentSyntax::NameList(key.clone())));
                }
                _ => return Err(ArgumentError::UnknownKey(key)),
            }
        }
        request.guards = architecture.and_then(|architecture| architecture.get_guards());
        if let (Some(guards), Some(names)) = (request.guards, &auto_levels) {
            request.levels = guard::parse_levels(guards, names.iter().map(String::as_str))?;
        }
        let is_auto = auto_levels.is_some();
        if is_auto && plan_path.is_some() {
            options.ignored_arguments.push(IgnoredArgument::AutoWithPlan);
        }
        if !is_auto && !is_auto_off {
            if !request.forced_patterns.is_empty() {
                options.ignored_arguments.push(IgnoredArgument::RequiresAuto("auto-force"));
            }
            if request.budget.is_some() {
                options.ignored_arguments.push(IgnoredArgument::RequiresAuto("auto-budget"));
            }
        }
        options.plan_path.clone_from(&plan_path);
        request.mode = match plan_path {
            Some(path) => Mode::Planned(
                read_plan(&path).map_err(|cause| ArgumentError::UnreadablePlan { path, cause })?,
            ),
            None if is_trial => Mode::Trial { includes_unversioned: is_auto },
            None if is_auto => Mode::Auto,
            None => return Ok(options),
        };
        // A trial build needs every version. With a plan, the variants that it does not omit can still be pruned.
        options.prune = match request.mode {
            Mode::Auto => options.prune,
            Mode::Trial { .. } => None,
            Mode::Planned(_) => options.prune.or(Some(PruneLevel::Redundant)),
        };
        Ok(Self { multiversioning: Some(request), ..options })
    }

    pub fn get_build_mode(&self) -> BuildMode {
        match self.multiversioning.as_ref().map(|request| &request.mode) {
            None => BuildMode::Scan,
            Some(Mode::Auto) => BuildMode::Auto,
            Some(Mode::Trial { .. }) => BuildMode::Trial,
            Some(Mode::Planned(_)) => BuildMode::Plan,
        }
    }
}

fn read_plan(path: &str) -> Result<Plan, Box<dyn std::error::Error>> {
    Ok(format::plan::parse_plan(&format::read_text(path.as_ref())?)?)
}

/// Parses `N%` or a number of KiB.
fn parse_budget(value: &str) -> Option<Budget> {
    match value.strip_suffix('%') {
        Some(percent) => percent.parse().ok().map(Budget::Percent),
        None => value.parse().ok().map(|kib: u32| Budget::Bytes(u64::from(kib) * 1024)),
    }
}

/// Splits `text` at commas, except those inside template arguments or a parameter list.
fn split_list(text: &str) -> Vec<String> {
    let mut depth = 0u32;
    let is_separator = |c: char| {
        match c {
            '<' | '(' => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    };
    text.split(is_separator).map(|item| item.trim().to_owned()).collect()
}
