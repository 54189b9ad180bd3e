//! Renders the analysis of a whole project as text, JSON, SARIF, HTML or a plan.

pub mod diff;
mod measured;
mod model;
mod remedies;
mod sarif;
mod symbols;
mod text;
mod totals;
mod wording;

use crate::ir::plan::Plan;
use crate::passes::plan_check;
use crate::project::input::Input;
use crate::project::plan::format_plan_from_verdicts;
use crate::project::{Project, demangle, escape_control_characters};
use model::Report;

#[derive(Clone, Copy)]
pub struct ReportOptions {
    pub format: ReportFormat,
    /// In text format, list every variant, finding, target list and rejection instead of a summary.
    pub shows_all: bool,
}

#[derive(Clone, Copy)]
pub enum ReportFormat {
    /// Contains ANSI styles.
    Text,
    Json,
    Sarif,
    Html,
    /// A plan that omits the variants that `prune` would remove.
    Plan,
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Text(Box<dyn std::error::Error + Send + Sync>),
}

/// Returns a message for each gap in `input`, and for each entry of `plan` that matches no function in it.
pub fn list_warnings(input: &Input, plan: &Plan) -> Vec<String> {
    let mut warnings = input.gaps.clone();
    for entry in plan_check::list_unmatched_entries(plan, &input.units) {
        let name = escape_control_characters(demangle(&entry.name));
        warnings.push(format!("the plan lists {name}, and the build has no version of such a function"));
    }
    warnings
}

/// `plan` supplies the measured speeds, and may be empty.
pub fn render_report(input: &Input, plan: &Plan, options: ReportOptions) -> Result<Vec<u8>, ReportError> {
    let project = Project::new(input);
    let document = match options.format {
        ReportFormat::Text => {
            let mut output = Vec::new();
            text::write_text(&project, plan, options.shows_all, &mut output)
                .map_err(|error| ReportError::Text(error.into()))?;
            return Ok(output);
        }
        ReportFormat::Plan => format_plan_from_verdicts(&input.units),
        ReportFormat::Json => serde_json::to_string(&Report::new(&project, plan))? + "\n",
        ReportFormat::Sarif => serde_json::to_string(&sarif::create_log(&project, input))? + "\n",
        ReportFormat::Html => {
            // Inside a script element, only `<` can end the data or start markup.
            let data = serde_json::to_string(&Report::new(&project, plan))?.replace('<', "\\u003c");
            minijinja::render!(include_str!("page.html"), data, script => include_str!("page.js")) + "\n"
        }
    };
    Ok(document.into_bytes())
}
