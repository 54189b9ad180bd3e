//! Computes the `target_clones` list to recommend.
//!
//! Projects keep one list in a macro, so one [`Advice`] covers all the functions that share a list. It starts
//! from the shortest list that gives every CPU the same or equivalent code. Findings then split the functions
//! into recommendations: a harmful target is dropped from the affected attributes, and an attribute whose
//! targets may gain once a finding is fixed gets no list.
//!
//! ```text
//! f, g and h share "default", "sse3", "avx2". sse3 is redundant in all three, and h has a dead-ifdef finding.
//! f, g: Lists ["default", "avx2"], then ["default"]
//! h:    Blocked by dead-ifdef
//! ```

mod list_search;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::UnitAnalysis;
use crate::analysis::dispatch::Dispatch;
use crate::ir::{Group, GroupId, GroupKind, Size, SourceLocation, VariantId, VectorWidth};
use crate::lint::{Finding, ListEffect, Rule};
use list_search::{ListSearch, MAX_TARGET_COUNT};

/// A function that advice covers.
#[derive(Clone, Copy)]
pub struct AdvisedFunction<'a, 'u> {
    pub analysis: &'a UnitAnalysis<'u>,
    pub group_id: GroupId,
    pub findings: &'a [Finding],
    /// The number of other translation units that emit the same variants into the program.
    pub repeat_count: u64,
}

/// The advice for all the functions that share one target list.
pub struct Advice<'a, 'u> {
    /// The list in the source.
    pub current_targets: Vec<&'u str>,
    pub function_count: usize,
    /// The first is the shortest list that changes no CPU's code. Each later one drops one more target.
    pub lists: Vec<TargetList<'a, 'u>>,
    /// The advice with findings taken into account. Each function is in exactly one recommendation.
    pub recommendations: Vec<Recommendation<'a, 'u>>,
}

pub struct TargetList<'a, 'u> {
    pub targets: Vec<&'u str>,
    pub saved_size: Size,
    /// The functions in which some CPU would lose a useful variant.
    pub affected_functions: Vec<AdvisedFunction<'a, 'u>>,
}

pub struct Recommendation<'a, 'u> {
    pub members: Vec<AdvisedFunction<'a, 'u>>,
    pub kind: AdviceKind<'a, 'u>,
}

pub enum AdviceKind<'a, 'u> {
    /// The list cannot be evaluated until the findings of these rules are fixed.
    Blocked(BTreeSet<Rule>),
    /// `lists` are as in [`Advice::lists`], restricted to the targets that `changes` do not remove.
    Lists { changes: Vec<ListChange<'u>>, lists: Vec<TargetList<'a, 'u>> },
}

/// The change to a target list that one occurrence of `rule` requires.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListChange<'u> {
    pub target: &'u str,
    pub effect: ListEffect,
    pub rule: Rule,
}

/// The difference between a variant and the one that its CPUs select once its target is dropped.
pub struct TargetBenefit {
    pub variant: VariantId,
    pub fallback: VariantId,
    /// Greater for a more significant difference: the vector width, then whether the gain comes from ISA
    /// extensions, then whether no callee differs.
    pub rank: (VectorWidth, bool, bool),
}

/// Returns one advice for each distinct target list, in descending order of saved size.
pub fn compute_advice<'a, 'u: 'a>(
    functions: impl Iterator<Item = AdvisedFunction<'a, 'u>>,
) -> Vec<Advice<'a, 'u>> {
    let mut functions_by_list: BTreeMap<Vec<&str>, Vec<_>> = BTreeMap::new();
    for function in functions {
        let group = function.get_group();
        if group.kind == GroupKind::Cloned
            && group.variants.len() <= MAX_TARGET_COUNT
            && function.has_all_variants()
        {
            let mut targets = function.list_targets();
            targets.sort_unstable();
            functions_by_list.entry(targets).or_default().push(function);
        }
    }
    let mut all_advice: Vec<_> = functions_by_list.values().map(|functions| Advice::new(functions)).collect();
    all_advice.sort_by_key(|advice| Reverse((advice.lists[0].saved_size.bytes, advice.function_count)));
    all_advice
}

impl<'a, 'u> Advice<'a, 'u> {
    fn new(functions: &[AdvisedFunction<'a, 'u>]) -> Self {
        let lists = ListSearch::new(functions, &|_| true).find_lists();
        let recommendations = compute_recommendations(functions, &lists[0].targets);
        Self {
            current_targets: functions[0].list_targets(),
            function_count: functions.len(),
            lists,
            recommendations,
        }
    }
}

/// Partitions `functions` by the changes that their findings require. Functions that share an attribute, such
/// as the instances of a template, stay together.
fn compute_recommendations<'a, 'u>(
    functions: &[AdvisedFunction<'a, 'u>],
    shortest_list: &[&str],
) -> Vec<Recommendation<'a, 'u>> {
    let mut functions_by_attribute: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &function in functions {
        let key = function.analysis.get_attribute_key(function.group_id);
        functions_by_attribute.entry(key).or_default().push(function);
    }

    let (mut blocked_functions, mut blocking_rules) = (Vec::new(), BTreeSet::new());
    let mut functions_by_changes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for instances in functions_by_attribute.into_values() {
        let mut changes: BTreeSet<_> =
            instances.iter().flat_map(|function| function.list_changes()).collect();
        let is_blocking = |change: &ListChange<'_>| change.effect == ListEffect::Keep;
        if changes.iter().any(is_blocking) {
            blocking_rules.extend(changes.into_iter().filter(is_blocking).map(|change| change.rule));
            blocked_functions.extend(instances);
        } else {
            remove_implied_changes(&mut changes, shortest_list);
            functions_by_changes.entry(changes).or_default().extend(instances);
        }
    }

    let mut recommendations = Vec::new();
    for (changes, members) in functions_by_changes {
        let changes = Vec::from_iter(changes);
        let lists = find_changed_lists(&members, &changes, shortest_list);
        recommendations.push(Recommendation { members, kind: AdviceKind::Lists { changes, lists } });
    }
    recommendations.sort_by_key(|recommendation| Reverse(recommendation.members.len()));
    if !blocked_functions.is_empty() {
        recommendations
            .push(Recommendation { members: blocked_functions, kind: AdviceKind::Blocked(blocking_rules) });
    }
    recommendations
}

/// Removes the changes that must not give an attribute its own recommendation: those that removing the
/// attribute implies, and those that drop a target which `shortest_list` already lacks.
fn remove_implied_changes(changes: &mut BTreeSet<ListChange<'_>>, shortest_list: &[&str]) {
    if changes.iter().any(|change| change.effect.removes_attribute()) {
        changes.retain(|change| change.effect.removes_attribute());
    } else {
        changes.retain(|change| {
            change.effect != ListEffect::Drop
                || change.rule == Rule::Shadowing
                || shortest_list.contains(&change.target)
        });
    }
}

/// Repeats the list search for `functions`, without the targets that their findings remove.
fn find_changed_lists<'a, 'u>(
    functions: &[AdvisedFunction<'a, 'u>],
    changes: &[ListChange<'u>],
    shortest_list: &[&str],
) -> Vec<TargetList<'a, 'u>> {
    // Dropping a shadowing target lets CPUs select targets that were unreachable or unnecessary before.
    let has_shadowing = changes.iter().any(|change| change.rule == Rule::Shadowing);
    let mut all_changes: Vec<_> = functions.iter().flat_map(|function| function.list_changes()).collect();
    if has_shadowing {
        all_changes.retain(|change| change.rule != Rule::Unreachable);
    }
    let is_allowed = |target: &str| {
        (has_shadowing || shortest_list.contains(&target))
            && !all_changes.iter().any(|change| change.removes_target(target))
    };
    ListSearch::new(functions, &is_allowed).find_lists()
}

impl ListChange<'_> {
    fn removes_target(&self, target: &str) -> bool {
        self.effect.removes_attribute() || (self.effect == ListEffect::Drop && self.target == target)
    }
}

impl<'a, 'u> AdvisedFunction<'a, 'u> {
    pub fn get_group(self) -> &'u Group {
        &self.analysis.unit.groups[self.group_id]
    }

    /// Returns the location of the attribute. An outlined OpenMP region has that of its parent function.
    pub fn get_location(self) -> &'u SourceLocation {
        self.analysis.get_attribute_location(self.group_id)
    }

    fn list_targets(self) -> Vec<&'u str> {
        self.get_group().variants.iter().map(|variant| &*variant.target).collect()
    }

    /// False if a plan omitted some variants. Only a resolver shows that, so for a function without one, the
    /// other functions in its translation unit decide.
    fn has_all_variants(self) -> bool {
        let is_complete = |group: &Group| group.dispatch_order.len() <= group.variants.len();
        if self.get_group().dispatch_order.is_empty() {
            self.analysis.unit.groups.iter().all(is_complete)
        } else {
            is_complete(self.get_group())
        }
    }

    fn list_changes(self) -> Vec<ListChange<'u>> {
        let mut changes = Vec::new();
        for finding in self.findings {
            for (id, occurrence) in &finding.occurrences {
                if occurrence.effect != ListEffect::None {
                    let target = &self.analysis.get_variant(*id).target;
                    changes.push(ListChange { target, effect: occurrence.effect, rule: finding.rule });
                }
            }
        }
        changes
    }

    /// Returns what the CPUs of `target` lose if only `remaining_targets` are listed, or `None` if the
    /// difference is at most marginal.
    pub fn estimate_target_benefit(self, target: &str, remaining_targets: &[&str]) -> Option<TargetBenefit> {
        let analysis = self.analysis;
        let get_target = |id: VariantId| &*analysis.get_variant(id).target;
        let variant = analysis.list_variants(self.group_id).find(|&id| get_target(id) == target)?;
        let dispatch = Dispatch::new(analysis, self.group_id);
        let fallback = dispatch
            .list_matching_variants(variant, variant)
            .find(|&id| remaining_targets.contains(&get_target(id)))?;
        if analysis.resolve_marginal(variant) == analysis.resolve_marginal(fallback) {
            return None;
        }
        let gain = analysis.estimate_direct_gain(variant, fallback);
        let width = gain.wider_vectors.map_or(0, |(vector_loop, _)| vector_loop.width);
        let rank = (width, gain.is_from_features(), gain.differing_callee.is_none());
        Some(TargetBenefit { variant, fallback, rank })
    }
}

/// Returns `targets` with the `Replace` and `Add` effects of `changes` applied, without duplicates.
pub fn apply_replacements<'u>(targets: &[&'u str], changes: &[ListChange<'u>]) -> Vec<&'u str> {
    let mut targets = targets.to_vec();
    for change in changes {
        match change.effect {
            ListEffect::Replace(stronger_target) => {
                targets.retain(|&target| target != change.target && target != stronger_target);
                targets.push(stronger_target);
            }
            ListEffect::Add(missing_target) if !targets.contains(&missing_target) => {
                targets.insert(1, missing_target);
            }
            _ => {}
        }
    }
    targets
}
