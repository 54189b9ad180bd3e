//! Tests of verdicts, dispatch and advice, and the IR builders that other modules' tests share.

use std::sync::Arc;

use super::Verdict::{Base, Equivalent, Identical, Marginal, Useful};
use super::*;
use crate::ir::*;
use crate::lint::{Rule, advice};

pub fn create_id(index: usize) -> VariantId {
    VariantId::new(index)
}

fn create_operation(name: &str, class: OperationClass) -> Operation {
    Operation { name: name.into(), width: 0, class }
}

/// Variants with equal `digest`s are identical. Others have the same operations, but different `requirements`.
pub fn create_variant(function: &str, target: &str, features: u128, digest: u128) -> Variant {
    let create_region =
        |depth| Region { depth, operations: vec![(create_operation("add", OperationClass::Basic), 5)] };
    let profile = Profile {
        regions: vec![create_region(0), create_region(1)],
        requirements: vec![digest.to_string()],
        ..Profile::default()
    };
    Variant {
        symbol: format!("{function}.{target}"),
        target: target.into(),
        features: Features(features),
        code: Arc::new(Code { digest, profile: Arc::new(profile), ..Code::default() }),
        size: Size { bytes: 400, is_estimate: false },
        ..Variant::default()
    }
}

/// Changes the digest but not the operations, as a different register allocation does.
pub fn perturb_digest(variant: Variant) -> Variant {
    edit_code(variant, |code| code.digest += 1000)
}

pub fn add_jump(variant: Variant, symbol: &str) -> Variant {
    add_call(edit_code(variant, |code| Arc::make_mut(&mut code.profile).is_jump = true), symbol)
}

pub fn add_call(mut variant: Variant, symbol: &str) -> Variant {
    variant.calls.push(Call { symbol: symbol.into(), ..Call::default() });
    variant
}

/// The dispatch order is the reverse of `variants`.
pub fn create_group(name: &str, variants: impl Into<Vec<Variant>>) -> Group {
    let variants = variants.into();
    let dispatch_order = variants.iter().rev().map(|variant| variant.target.clone()).collect();
    Group { name: name.into(), dispatch_order, variants, ..Group::default() }
}

pub fn create_unit(groups: impl Into<Vec<Group>>) -> Unit {
    Unit { groups: groups.into().into(), ..Unit::default() }
}

fn edit_code(mut variant: Variant, edit: impl Fn(&mut Code)) -> Variant {
    edit(Arc::make_mut(&mut variant.code));
    variant
}

fn get_region_operations(code: &mut Code, depth: usize) -> &mut Vec<(Operation, u32)> {
    &mut Arc::make_mut(&mut code.profile).regions[depth].operations
}

pub fn add_loop_operation(variant: Variant, name: &str) -> Variant {
    edit_code(variant, |code| {
        get_region_operations(code, 1).push((create_operation(name, OperationClass::HighGain), 1))
    })
}

fn compute_verdicts(unit: &Unit) -> Vec<Verdict> {
    let analysis = UnitAnalysis::new(unit);
    analysis.list_all_variants().map(|id| analysis.get_verdict(id)).collect()
}

/// Returns the verdict on a variant that is equivalent to the default variant before `edit`.
fn compute_verdict_after_group_edit(edit: impl Fn(&mut Group)) -> Verdict {
    let mut f = create_group(
        "f",
        [create_variant("f", "default", 0, 1), perturb_digest(create_variant("f", "a", 1, 1))],
    );
    edit(&mut f);
    compute_verdicts(&create_unit([f]))[1]
}

fn compute_verdict_after_code_edit(edit: fn(&mut Code)) -> Verdict {
    compute_verdict_after_group_edit(|f| edit(Arc::make_mut(&mut f.variants[1].code)))
}

fn compute_unit_advice<'a, 'u>(analysis: &'a UnitAnalysis<'u>) -> Vec<advice::Advice<'a, 'u>> {
    advice::compute_advice(analysis.list_analyzed_groups().map(|(group_id, _)| advice::AdvisedFunction {
        analysis,
        group_id,
        findings: &[],
        repeat_count: 0,
    }))
}

fn collect_rules(unit: &Unit) -> Vec<Rule> {
    UnitAnalysis::new(unit).collect_findings(&str::to_owned).iter().map(|finding| finding.rule).collect()
}

#[test]
fn verdict_compares_with_every_earlier_variant() {
    let create_popcnt_variant =
        |target, features| add_loop_operation(create_variant("f", target, features, 2), "popcnt");
    let f = create_group(
        "f",
        [
            create_variant("f", "default", 0, 1),
            create_popcnt_variant("a", 1),
            create_popcnt_variant("b", 3),
            create_variant("f", "c", 7, 1),
        ],
    );
    assert_eq!(
        compute_verdicts(&create_unit([f])),
        [Base, Useful(create_id(0)), Identical(create_id(1)), Identical(create_id(0))]
    );
}

#[test]
fn verdict_is_equivalent_only_with_same_operations() {
    assert_eq!(compute_verdict_after_code_edit(|_| ()), Equivalent(create_id(0)));
    assert_eq!(
        compute_verdict_after_code_edit(|code| Arc::make_mut(&mut code.profile).requirements.clear()),
        Marginal(create_id(0))
    );
    assert_eq!(
        compute_verdict_after_code_edit(|code| get_region_operations(code, 0)[0].1 += 1),
        Marginal(create_id(0))
    );
    assert_eq!(compute_verdict_after_group_edit(|f| f.variants[1].tuning = 9), Marginal(create_id(0)));
    assert_eq!(compute_verdict_after_group_edit(|f| f.kind = GroupKind::HandWritten), Useful(create_id(0)));
}

#[test]
fn verdict_with_any_possible_saving_is_useful() {
    let edits: [fn(&mut Code); 6] = [
        |code| code.rounding_hash = 9,
        |code| get_region_operations(code, 0)[0].1 -= 1,
        |code| get_region_operations(code, 1)[0].1 -= 1,
        |code| get_region_operations(code, 0).push((create_operation("unknown", OperationClass::Basic), 1)),
        |code| Arc::make_mut(&mut code.profile).regions[1].depth = 2,
        // The total count is unchanged, but one operation moves out of the loop.
        |code| (get_region_operations(code, 0)[0].1, get_region_operations(code, 1)[0].1) = (6, 4),
    ];
    for edit in edits {
        assert_eq!(compute_verdict_after_code_edit(edit), Useful(create_id(0)));
    }
    assert_eq!(
        compute_verdict_after_group_edit(|f| f.variants[0] = add_call(f.variants[0].clone(), "memset")),
        Useful(create_id(0))
    );
}

#[test]
fn verdict_of_jump_uses_code_of_jump_target() {
    let callee_group = create_group(
        "f",
        [
            create_variant("f", "default", 0, 1),
            create_variant("f", "a", 1, 1),
            add_loop_operation(create_variant("f", "b", 3, 2), "popcnt"),
        ],
    );
    let create_jump =
        |target: &str, features| add_jump(create_variant("g", target, features, 7), &format!("f.{target}"));
    let caller_group =
        create_group("g", [create_variant("g", "default", 0, 1), create_jump("a", 1), create_jump("b", 3)]);
    assert_eq!(
        compute_verdicts(&create_unit([callee_group, caller_group]))[3..],
        [Base, Equivalent(create_id(3)), Useful(create_id(3))]
    );
}

#[test]
fn dispatch_with_non_feature_selector_shadows_no_variant() {
    let non_feature_variant = Variant { selector: Selector::Other, ..create_variant("f", "rpres", 0, 1) };
    let mut f = create_group(
        "f",
        [create_variant("f", "default", 0, 1), create_variant("f", "dotprod", 1, 2), non_feature_variant],
    );
    f.sort_variants();
    assert_eq!(UnitAnalysis::new(&create_unit([f])).list_selectable(GroupId::new(0)).len(), 3);
}

#[test]
fn verdict_with_wider_vectors_is_useful() {
    let wider_variant = edit_code(create_variant("f", "a", 1, 2), |code| {
        code.vector_loops.push(VectorLoop { width: 256, location: Default::default() })
    });
    assert_eq!(
        compute_verdicts(&create_unit([create_group(
            "f",
            [create_variant("f", "default", 0, 1), wider_variant]
        )])),
        [Base, Useful(create_id(0))]
    );
}

#[test]
fn partition_with_one_difference_splits_whole_call_cycle() {
    let count_redundant_variants = |last_digest: u128| {
        let create_cycle_node = |index: usize| {
            let create_member = |target: &str, features, digest| {
                add_call(
                    create_variant(&format!("f{index}"), target, features, digest),
                    &format!("f{}.{target}", (index + 1) % 1000),
                )
            };
            create_group(
                &format!("f{index}"),
                [
                    create_member("default", 0, 1),
                    create_member("a", 1, if index == 999 { last_digest } else { 1 }),
                ],
            )
        };
        compute_verdicts(&create_unit(Vec::from_iter((0..1000).map(create_cycle_node))))
            .iter()
            .filter(|verdict| verdict.get_duplicate_of().is_some())
            .count()
    };
    assert_eq!((count_redundant_variants(1), count_redundant_variants(2)), (1000, 0));
}

fn create_random_group(name: &str, random: &mut fastrand::Rng) -> Group {
    let mut variants = vec![create_variant(name, "default", 0, 0)];
    for features in [1, 2, 3, 5, 7, 8, 15] {
        let digest = random.u128(..5);
        let variant = edit_code(create_variant(name, &format!("t{features}"), features, digest), |code| {
            Arc::make_mut(&mut code.profile).requirements = vec![(digest / 2).to_string()]
        });
        variants.push(if digest > 1 {
            add_loop_operation(variant, &format!("op{}", digest / 2))
        } else {
            variant
        });
    }
    let mut group = create_group(name, variants);
    group.sort_variants();
    group
}

#[test]
fn replacement_is_kept_and_requires_no_additional_feature() {
    for seed in 0..500 {
        let unit = create_unit([create_random_group("f", &mut fastrand::Rng::with_seed(seed))]);
        let analysis = UnitAnalysis::new(&unit);
        for id in analysis.list_all_variants() {
            for replacement in [analysis.resolve_redundant(id), analysis.resolve_marginal(id)] {
                let get_features = |id: VariantId| analysis.get_variant(id).features;
                assert!(
                    analysis
                        .list_identical_variants(replacement)
                        .any(|duplicate| get_features(duplicate).is_subset_of(get_features(id))),
                    "seed {seed}"
                );
                assert_eq!(analysis.get_verdict(replacement).get_duplicate_of(), None, "seed {seed}");
            }
        }
    }
}

#[test]
fn advice_for_identical_variants_keeps_selectable_one() {
    let variants = [
        create_variant("f", "default", 0, 1),
        create_variant("f", "a", 1, 2),
        create_variant("f", "b", 1, 2),
    ];
    let unit = create_unit([create_group("f", variants)]);
    let analysis = UnitAnalysis::new(&unit);
    assert_eq!(compute_unit_advice(&analysis)[0].lists[0].targets, ["default", "b"]);
}

#[test]
fn advice_is_shortest_list_that_preserves_code_on_every_cpu() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let unit =
            create_unit([create_random_group("f", &mut random), create_random_group("g", &mut random)]);
        let analysis = UnitAnalysis::new(&unit);
        let select_variant = |group: usize, cpu: u128, list: &[&str]| {
            let mut targets =
                unit.groups.raw[group].dispatch_order.iter().filter(|target| list.contains(&target.as_str()));
            let find_variant = |target: &String| {
                analysis
                    .list_variants(GroupId::new(group))
                    .find(|&id| analysis.get_variant(id).target == *target)
            };
            let selected = targets.find_map(|target| {
                find_variant(target)
                    .filter(|&id| analysis.get_variant(id).features.is_subset_of(Features(cpu)))
            });
            selected.map(|id| analysis.resolve_redundant(id))
        };
        let advice = &compute_unit_advice(&analysis)[0];
        let is_valid_list = |list: &[&str]| {
            let selects_same_code = |group, cpu| {
                select_variant(group, cpu, list) == select_variant(group, cpu, &advice.current_targets)
            };
            (0..2).all(|group| (0..16).all(|cpu| selects_same_code(group, cpu)))
        };
        let select_subset = |mask: u32| {
            Vec::from_iter(
                (0..8).filter(|index| mask >> index & 1 == 1).map(|index| advice.current_targets[index]),
            )
        };
        let min_length =
            (0..256).map(select_subset).filter(|list| is_valid_list(list)).map(|list| list.len()).min();
        assert!(is_valid_list(&advice.lists[0].targets), "seed {seed}");
        assert_eq!(Some(advice.lists[0].targets.len()), min_length, "seed {seed}");
    }
}

#[test]
fn advice_removing_shadowing_target_restores_shadowed_target() {
    let better = add_loop_operation(create_variant("f", "a", 1, 2), "popcnt");
    let unit = create_unit([create_group(
        "f",
        [create_variant("f", "default", 0, 1), better, create_variant("f", "b", 1, 1)],
    )]);
    let analysis = UnitAnalysis::new(&unit);
    let findings = analysis.collect_findings(&str::to_owned);
    let function = advice::AdvisedFunction {
        analysis: &analysis,
        group_id: GroupId::new(0),
        findings: &findings,
        repeat_count: 0,
    };
    let advice = advice::compute_advice([function].into_iter()).remove(0);
    let advice::AdviceKind::Lists { lists, .. } = &advice.recommendations[0].kind else {
        panic!("expected AdviceKind::Lists")
    };
    assert_eq!([&advice.lists[0].targets[..], &lists[0].targets], [&["default"][..], &["default", "a"]]);
}

#[test]
fn findings_depend_on_dispatch_order() {
    let (default, useful) =
        (create_variant("f", "default", 0, 1), add_loop_operation(create_variant("f", "a", 1, 2), "popcnt"));
    let collect_rules_with = |other: Variant| {
        collect_rules(&create_unit([create_group("f", [default.clone(), useful.clone(), other])]))
    };
    assert_eq!(collect_rules_with(add_loop_operation(create_variant("f", "b", 3, 3), "lzcnt")), []);
    assert_eq!(collect_rules_with(create_variant("f", "b", 2, 1)), [Rule::Redundant, Rule::Shadowing]);
    assert_eq!(
        collect_rules_with(add_loop_operation(create_variant("f", "b", 1, 3), "lzcnt")),
        [Rule::Unreachable]
    );
    let model =
        Variant { selector: Selector::Model, ..add_loop_operation(create_variant("f", "b", 3, 3), "lzcnt") };
    assert_eq!(collect_rules_with(model), [Rule::ModelOnly]);
    assert_eq!(
        collect_rules(&create_unit([create_group("f", [default, create_variant("f", "a", 1, 1)])])),
        [Rule::Redundant, Rule::SingleBody]
    );
}
