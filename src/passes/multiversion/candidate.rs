//! Runs the checks on the copies of one function, at each stage of their compilation.
//!
//! A *candidate* is a function together with the versions to attempt. Each copy ends with a [`CopyDecision`]:
//!
//! ```text
//! version      compared with     decision
//! x86-64-v2    the original      Err(NoGain)
//! x86-64-v3    the original      Ok, for 256-bit vectors
//! x86-64-v4    x86-64-v3         Err(NoGain)
//! ```

use super::options::{self, CopyOptions};
use super::{LoopRole, OptimizationProfile, Version, floats, loops, profitability, safety};
use crate::arch::guard::Level;
use crate::ir::floats::FloatProfile;
use crate::ir::function::{EmittedFunction, Function, VectorizationResult};
use crate::ir::{CopyReason, DEFAULT_TARGET, Features, RejectionReason, Size, Variant};

/// The first GCC version that gives each access of an SLP group its own mask.
const MIN_GCC_VERSION_FOR_GROUPED_MASKS: u32 = 14;

/// Maps a feature name to GCC's ISA flag bits.
pub type FeatureBits<'a> = &'a dyn Fn(&str) -> Features;

pub struct Candidate {
    pub function: Function,
    /// In ascending order of level.
    pub versions: Vec<Version>,
    /// A reason that rejects every version.
    pub rejection: Option<RejectionReason>,
    pub(super) selection_mode: SelectionMode,
    pub(super) may_round_differently: bool,
}

/// Selects whether a safe copy is kept by the cost model, by `auto-force`, for a trial build or by a plan.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SelectionMode {
    /// The copy is kept only if [`profitability`] accepts it.
    CostModel {
        is_called_in_loop: bool,
    },
    Forced,
    Trial,
    Planned,
}

/// The parameters for cloning one copy.
pub struct CloneSpec {
    pub suffix: String,
    /// The argument of the copy's `target` attribute.
    pub target: String,
    pub options: CopyOptions,
    /// Parallel to [`Function::loops`]. Empty if GCC's own heuristics decide.
    pub loop_roles: Vec<LoopRole>,
}

#[derive(Clone)]
pub struct KeptCopy {
    pub reason: CopyReason,
    pub size: Size,
    /// The copy must jump to its original if a floating-point trap is unmasked.
    pub requires_masked_traps: bool,
    pub(super) is_budgeted: bool,
}

pub type CopyDecision = Result<KeptCopy, RejectionReason>;

impl SelectionMode {
    pub(super) fn find_rejection_reason(self, function: &Function) -> Option<RejectionReason> {
        match self {
            Self::CostModel { is_called_in_loop } => {
                profitability::find_rejection_reason(function, is_called_in_loop)
            }
            Self::Trial => profitability::check_optimized_for_speed(function).err(),
            Self::Forced | Self::Planned => None,
        }
    }
}

fn collect_features<'n>(
    names: impl IntoIterator<Item = &'n str>,
    get_feature_bits: FeatureBits<'_>,
) -> Features {
    names.into_iter().fold(Features::default(), |features, name| features | get_feature_bits(name))
}

impl Candidate {
    pub fn create_clone_spec(
        &self,
        version: &Version,
        get_feature_bits: FeatureBits<'_>,
    ) -> Result<CloneSpec, RejectionReason> {
        let options = &self.function.options;
        let added_names = version
            .level
            .list_added_features(self.may_round_differently || safety::calls_fma(&self.function));
        let added_features = collect_features(added_names.iter().copied(), get_feature_bits);
        if added_features.intersects(options.disabled_features) {
            return Err(RejectionReason::DisabledFeature);
        }
        if added_features.is_subset_of(options.features) {
            return Err(RejectionReason::NoNewFeatures);
        }
        if version.profile == OptimizationProfile::Unrolled && !self.may_round_differently {
            floats::check_unrolling(&self.function).map_err(RejectionReason::FloatResultsDiffer)?;
        }
        Ok(CloneSpec {
            suffix: version.format_symbol_suffix(),
            target: version.level.guards.format_target_attribute(&added_names),
            options: options::select_copy_options(
                &self.function,
                version.profile,
                self.may_round_differently,
            ),

            loop_roles: self.select_loop_roles(),
        })
    }

    /// Under the cost model, loops that are unlikely to gain stay scalar, to limit code size. A loop with a constant
    /// trip count is exempt, because -O2 may have vectorized it in the original.
    fn select_loop_roles(&self) -> Vec<LoopRole> {
        let function = &self.function;
        if function.options.optimization_level != 2 || !options::may_vectorize(&function.options) {
            return Vec::new();
        }
        let uses_cost_model = matches!(self.selection_mode, SelectionMode::CostModel { .. });
        let mut roles = loops::assign_roles(function);
        for (role, source_loop) in roles.iter_mut().zip(&function.loops) {
            if *role == LoopRole::Scalar && (!uses_cost_model || source_loop.max_trip_count.is_some()) {
                *role = LoopRole::Vector;
            }
        }
        roles
    }

    /// Returns the features of every CPU that can run the original and passes the guard of `level`.
    pub fn get_guaranteed_features(&self, level: &Level, get_feature_bits: FeatureBits<'_>) -> Features {
        let names = level.list_tested_features().chain(level.guards.list_implicit_features().iter().copied());
        self.function.options.features | collect_features(names, get_feature_bits)
    }

    /// Fails unless `copy_features` includes the original's features and only guaranteed ones.
    /// At an LTO link, GCC 11 initializes a copy's features from the link options instead of the function's own.
    pub fn check_features(
        &self,
        level: &Level,
        copy_features: Features,
        get_feature_bits: FeatureBits<'_>,
    ) -> Result<(), RejectionReason> {
        let matches_guard = self.function.options.features.is_subset_of(copy_features)
            && copy_features.is_subset_of(self.get_guaranteed_features(level, get_feature_bits));
        if matches_guard { Ok(()) } else { Err(RejectionReason::UntestedFeatures) }
    }

    /// Lists the functions that a call can enter: the original, or each built variant of its `target_clones` list.
    pub fn list_entry_points(&self) -> Vec<Variant> {
        match &self.function.variant_list {
            Some(list) => list.variants.iter().map(|(variant, _)| variant.clone()).collect(),
            None => {
                let (symbol, features) = (self.function.symbol.clone(), self.function.options.features);
                vec![Variant { symbol, features, target: DEFAULT_TARGET.to_owned(), ..Variant::default() }]
            }
        }
    }

    /// Whether a trial build can insert timing probes into the function.
    pub fn can_be_timed(&self) -> bool {
        self.selection_mode == SelectionMode::Trial && safety::can_be_probed(&self.function)
    }

    /// Whether a trial build turns the function's tail calls into ordinary calls. A variant's time includes its
    /// callees, because another variant can inline them. If a callee could reenter the function, each iteration
    /// would then consume stack.
    pub fn is_charged_for_tail_calls(&self) -> bool {
        self.function.variant_list.is_some() && !self.function.call_closure.may_reenter()
    }

    /// Checks a copy after vectorization. On an error, GCC skips the remaining passes for that copy.
    pub fn check_vectorized(
        &self,
        copy: &VectorizationResult,
        float_profile: &FloatProfile,
        gcc_version: u32,
    ) -> Result<(), RejectionReason> {
        if copy.has_grouped_masked_access && gcc_version < MIN_GCC_VERSION_FOR_GROUPED_MASKS {
            return Err(RejectionReason::GroupedMaskedAccess);
        }
        if !self.may_round_differently {
            floats::check_operations(float_profile).map_err(RejectionReason::FloatResultsDiffer)?;
        }
        if let SelectionMode::CostModel { is_called_in_loop } = self.selection_mode
            && let Some(reason) =
                profitability::find_vectorized_rejection_reason(&self.function, copy, is_called_in_loop)
        {
            return Err(profitability::refine_reason(&self.function, reason));
        }
        Ok(())
    }

    /// Decides on each of `copies`, which is parallel to `versions` and holds an error for a copy that is already
    /// rejected. A copy's *reference* is the last kept copy whose level is a subset of its own, or else the original.
    pub fn select_copies<'a>(
        &'a self,
        original: Option<&EmittedFunction>,
        copies: Vec<Result<&'a EmittedFunction, RejectionReason>>,
    ) -> Vec<CopyDecision> {
        let mut kept: Vec<(&Level, &Variant)> = Vec::new();
        let mut decisions = Vec::new();
        for (version, copy) in self.versions.iter().zip(copies) {
            decisions.push(copy.and_then(|copy| {
                let original = original.ok_or(RejectionReason::Unreadable)?;
                let lower_copy = kept
                    .iter()
                    .rfind(|(level, _)| level.is_subset_of(&version.level))
                    .map(|&(_, variant)| variant);
                let kept_copy = self.decide_copy(version, original, copy, lower_copy)?;
                kept.push((&version.level, &copy.variant));
                Ok(kept_copy)
            }));
        }
        decisions
    }

    /// `lower_copy` is the reference for the gain of `copy`, or `None` if `original` is.
    fn decide_copy(
        &self,
        version: &Version,
        original: &EmittedFunction,
        copy: &EmittedFunction,
        lower_copy: Option<&Variant>,
    ) -> CopyDecision {
        let function = &self.function;
        safety::check_emitted(function, original, copy, self.may_round_differently)?;
        let reference = lower_copy.unwrap_or(&original.variant);
        let check_gain = |is_called_in_loop| {
            profitability::check_emitted_gain(&copy.variant, reference, function, is_called_in_loop)
        };
        let reason = match self.selection_mode {
            SelectionMode::CostModel { is_called_in_loop } => match check_gain(is_called_in_loop) {
                Ok(reason) => reason,
                Err(RejectionReason::NoGain)
                    if lower_copy.is_none()
                        && profitability::has_short_loop_gain(
                            &original.variant,
                            function,
                            is_called_in_loop,
                        ) =>
                {
                    CopyReason::ShortLoop
                }
                Err(reason) => return Err(profitability::refine_reason(function, reason)),
            },
            SelectionMode::Forced => check_gain(false).unwrap_or(CopyReason::Forced),
            SelectionMode::Trial => CopyReason::Trial,
            SelectionMode::Planned => CopyReason::Planned,
        };
        let is_unswitched = options::unswitches_loops(function, version.profile);
        let requires_masked_traps =
            floats::requires_masked_traps(function, &original.floats, &copy.floats, is_unswitched)?;
        Ok(KeptCopy {
            reason,
            requires_masked_traps,
            size: copy.variant.size,
            is_budgeted: matches!(self.selection_mode, SelectionMode::CostModel { .. }),
        })
    }

    /// Whether a copy of `caller` may bypass the guard and call this function's copy directly. A public symbol can be
    /// interposed after compilation, if only by `objcopy --weaken-symbol`. In a trial build, `tune` selects the
    /// version of each function separately.
    pub fn can_be_entered_directly_by(&self, caller: &Self) -> bool {
        let placement = &self.function.placement;
        let is_linked_with_caller = placement.comdat_group.is_none()
            || placement.comdat_group == caller.function.placement.comdat_group;
        !placement.is_public
            && is_linked_with_caller
            && self.selection_mode != SelectionMode::Trial
            && self.function.variant_list.is_none()
    }
}
