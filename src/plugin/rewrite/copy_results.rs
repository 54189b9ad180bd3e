//! Lists the kept and rejected copies, for the record and the dump.

use super::copies::Copies;
use crate::analysis::Demangle;
use crate::diagnostics::dump::DumpLine;
use crate::ir::{AutoCopy, Rejection, SourceLocation};
use crate::passes::multiversion::Version;
use crate::passes::version_set::{CopyRejection, FunctionCopy, VersionSet};

impl Copies {
    pub fn list_kept(&self) -> Vec<AutoCopy> {
        let mut kept_copies = Vec::new();
        for set in &self.sets {
            let function = &set.candidate.function;
            for copy in set.copies.iter().rev() {
                let Some(Ok(kept)) = &copy.decision else { continue };
                kept_copies.push(AutoCopy {
                    function: function.get_name().to_owned(),
                    symbol: copy.symbol.clone(),
                    location: function.location.clone(),
                    is_shared: function.placement.comdat_group.is_some(),
                    target: copy.version.to_string(),
                    reason: kept.reason.clone(),
                    size: kept.size,
                });
            }
        }
        kept_copies
    }

    pub fn list_rejections(&self) -> Vec<Rejection> {
        let mut rejections = Vec::new();
        if let Some(reason) = &self.unit_rejection {
            rejections.push(Rejection {
                location: SourceLocation::default(),
                function: String::new(),
                target: String::new(),
                reason: reason.clone(),
            });
        }
        for CopyRejection { function, version, reason } in
            self.sets.iter().flat_map(VersionSet::list_rejections)
        {
            rejections.push(Rejection {
                location: function.location.clone(),
                function: function.get_name().to_owned(),
                target: version.map(Version::to_string).unwrap_or_default(),
                reason: reason.clone(),
            });
        }
        rejections
    }

    pub fn list_dump_lines<'a>(&'a self, demangle: Demangle<'a>) -> Vec<DumpLine<'a>> {
        let mut lines = Vec::from_iter(self.unit_rejection.iter().map(DumpLine::UnitRejected));
        for VersionSet { candidate, copies, .. } in &self.sets {
            let symbol = &candidate.function.symbol;
            if let Some(reason) = &candidate.rejection {
                lines.push(DumpLine::FunctionRejected { symbol, reason });
            }
            for FunctionCopy { version, decision, .. } in copies {
                match decision {
                    Some(Ok(copy)) => lines.push(DumpLine::CopyKept { symbol, version, copy, demangle }),
                    Some(Err(reason)) => lines.push(DumpLine::CopyRejected { symbol, version, reason }),
                    None => {}
                }
            }
        }
        lines
    }
}
