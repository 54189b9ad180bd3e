//! Tracks the copies of one function, and decides which of them each guard and each direct call targets.
//!
//! An *entry point* is a function that a call can enter: the original, or each variant of its `target_clones`
//! list. A copy is *viable* until it is rejected.
//!
//! ```text
//! viable copies of f       x86-64-v3, x86-64-v4
//! guard in f.default       tests x86-64-v4, then x86-64-v3
//! guard in f.avx512f       tests only x86-64-v4, because the x86-64-v3 copy lacks avx512f
//! ```

use rustc_hash::FxHashMap;

use super::multiversion::{Candidate, CopyDecision, Version};
use crate::ir::function::{EmittedFunction, Function};
use crate::ir::{Features, RejectionReason, Variant};

/// The versions of one function.
pub struct VersionSet {
    pub candidate: Candidate,
    /// The first is the original, from which the copies were cloned.
    pub entry_points: Vec<Variant>,
    /// In ascending order of ISA level.
    pub copies: Vec<FunctionCopy>,
}

pub struct FunctionCopy {
    pub version: Version,
    /// The features of every CPU that passes the copy's guard.
    pub features: Features,
    /// Empty if the copy was rejected before it was cloned.
    pub symbol: String,
    /// `None` until the copy is kept or rejected.
    pub decision: Option<CopyDecision>,
}

pub struct CopyRejection<'a> {
    pub function: &'a Function,
    /// `None` if `reason` applies to every copy of `function`.
    pub version: Option<&'a Version>,
    pub reason: &'a RejectionReason,
}

impl FunctionCopy {
    pub fn is_viable(&self) -> bool {
        !matches!(self.decision, Some(Err(_)))
    }

    pub fn is_kept(&self) -> bool {
        matches!(self.decision, Some(Ok(_)))
    }
}

impl VersionSet {
    pub fn get_original_symbol(&self) -> &str {
        &self.entry_points[0].symbol
    }

    pub fn list_viable_copies(&self) -> impl DoubleEndedIterator<Item = &FunctionCopy> {
        self.copies.iter().filter(|copy| copy.is_viable())
    }

    /// Returns a decision for each of `copies`, from the `emitted` functions by symbol. It ignores the size budget.
    pub fn compute_decisions(&self, emitted: &FxHashMap<String, EmittedFunction>) -> Vec<CopyDecision> {
        let find_emitted = |copy: &FunctionCopy| match &copy.decision {
            Some(Err(reason)) => Err(reason.clone()),
            _ => emitted.get(&copy.symbol).ok_or(RejectionReason::Unreadable),
        };
        let original = emitted.get(&self.candidate.function.symbol);
        self.candidate.select_copies(original, self.copies.iter().map(find_emitted).collect())
    }

    /// Whether the entry points can still get a guard: a copy is acceptable, or cannot be evaluated yet.
    /// `is_compiled` tells whether GCC has output the function with a given symbol.
    pub fn may_need_guard(
        &self,
        emitted: &FxHashMap<String, EmittedFunction>,
        is_compiled: impl Fn(&str) -> bool,
    ) -> bool {
        let is_pending =
            |copy: &FunctionCopy| !is_compiled(&copy.symbol) || !is_compiled(self.get_original_symbol());
        self.list_viable_copies().any(is_pending) || self.compute_decisions(emitted).iter().any(Result::is_ok)
    }

    /// Returns the copies that the guard in `entry_point` tests, highest level first. A copy is skipped if it
    /// lacks a feature of `entry_point`.
    pub fn list_guard_targets(&self, entry_point: &Variant) -> impl Iterator<Item = &FunctionCopy> {
        self.list_viable_copies().rev().filter(|copy| entry_point.features.is_subset_of(copy.features))
    }

    /// Returns the copy of this function that `caller_copy` can call without passing the guard. That is the copy
    /// with the highest level, and only if `caller_copy` has the same level.
    pub fn find_direct_call_target(
        &self,
        caller: &Self,
        caller_copy: &FunctionCopy,
    ) -> Option<&FunctionCopy> {
        let highest = self.list_viable_copies().next_back()?;
        let is_direct = highest.version.level == caller_copy.version.level
            && self.candidate.can_be_entered_directly_by(&caller.candidate);
        is_direct.then_some(highest)
    }

    /// Returns the rejection of the whole function, if any, followed by those of single copies.
    pub fn list_rejections(&self) -> Vec<CopyRejection<'_>> {
        let function = &self.candidate.function;
        let mut rejections = Vec::new();
        if let Some(reason) = &self.candidate.rejection {
            rejections.push(CopyRejection { function, version: None, reason });
        }
        for copy in &self.copies {
            if let Some(Err(reason)) = &copy.decision {
                rejections.push(CopyRejection { function, version: Some(&copy.version), reason });
            }
        }
        rejections
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::arch;
    use crate::ir::plan::{Plan, PlanEntry};
    use crate::passes::multiversion::{Mode, Request, select_candidates};

    /// A static function `f` with two undecided copies: `f.v3` has the features 0b01, and `f.v4` has 0b11.
    pub fn create_version_set() -> VersionSet {
        let copies = vec!["x86-64-v3".into(), "x86-64-v4".into()];
        let request = Request {
            mode: Mode::Planned(Plan::new(vec![PlanEntry {
                name: "f".into(),
                copies,
                ..Default::default()
            }])),
            guards: arch::find_architecture("x86").unwrap().get_guards(),
            ..Request::default()
        };
        let function = Function { symbol: "f".into(), ..Function::default() };
        let mut candidate = select_candidates(vec![function], &request, &|_| Features(0)).remove(0);
        candidate.rejection = None;
        let create_copy = |(version, (symbol, features)): (&Version, (&str, u128))| FunctionCopy {
            version: version.clone(),
            features: Features(features),
            symbol: symbol.into(),
            decision: None,
        };
        let copies =
            candidate.versions.iter().zip([("f.v3", 0b01), ("f.v4", 0b11)]).map(create_copy).collect();
        VersionSet { entry_points: candidate.list_entry_points(), candidate, copies }
    }

    fn list_guard_symbols(set: &VersionSet, entry_features: u128) -> Vec<String> {
        let entry_point = Variant { features: Features(entry_features), ..Variant::default() };
        set.list_guard_targets(&entry_point).map(|copy| copy.symbol.clone()).collect()
    }

    #[test]
    fn guard_skips_copy_when_rejected_or_missing_a_feature() {
        let mut set = create_version_set();
        assert_eq!(list_guard_symbols(&set, 0), ["f.v4", "f.v3"]);
        assert_eq!(list_guard_symbols(&set, 0b10), ["f.v4"]);
        set.copies[1].decision = Some(Err(RejectionReason::NoGain));
        assert_eq!(list_guard_symbols(&set, 0), ["f.v3"]);
    }

    #[test]
    fn call_is_direct_only_at_highest_level_of_local_callee() {
        let (caller, mut callee) = (create_version_set(), create_version_set());
        assert!(callee.find_direct_call_target(&caller, &caller.copies[0]).is_none());
        assert_eq!(callee.find_direct_call_target(&caller, &caller.copies[1]).unwrap().symbol, "f.v4");
        callee.candidate.function.placement.is_public = true;
        assert!(callee.find_direct_call_target(&caller, &caller.copies[1]).is_none());
    }

    #[test]
    fn guard_is_possible_until_unreadable_copies_and_original_are_compiled() {
        let (set, emitted) = (create_version_set(), FxHashMap::default());
        assert!(set.may_need_guard(&emitted, |symbol| symbol != "f"));
        assert!(set.may_need_guard(&emitted, |symbol| symbol != "f.v3"));
        assert!(!set.may_need_guard(&emitted, |_| true));
    }
}
