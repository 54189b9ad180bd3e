//! The command line, and the options and target of each function.

use std::borrow::Cow;

use super::{Body, Gcc, OptionState, sys, to_c_string, with_c_strings};

/// A set of ISA extensions, in GCC's own bit assignment.
pub type Features = u128;

pub struct Target<'g> {
    /// `x86`, `aarch64` or `power`, and empty for any other.
    pub architecture: Cow<'g, str>,
    pub features: Features,
    /// The features that the user explicitly disabled.
    pub disabled_features: Features,
    pub tuning: u32,
    pub fpmath: u32,
    pub pointer_bits: u32,
    pub uses_intel_syntax: bool,
}

/// An option on the command line.
pub struct CommandLineOption<'g> {
    /// In its canonical spelling, with any joined argument.
    pub text: Cow<'g, str>,
    pub argument: Option<Cow<'g, str>>,
    /// Its index among GCC's decoded options.
    index: usize,
    pub is_warning: bool,
    pub is_parameter: bool,
    /// Only a language's front end reads it.
    pub is_for_front_end: bool,
}

/// Which value applies when both the user and the plugin set an option.
#[derive(Clone, Copy, PartialEq)]
pub enum Precedence {
    User,
    Plugin,
}

fn to_features(features: sys::cs_features) -> Features {
    Features::from(features.words[1]) << 64 | Features::from(features.words[0])
}

impl<'g> Gcc<'g> {
    /// The target of the current function (see [`Body::with_own_options`]), or of the command line if there
    /// is none.
    pub fn get_target(self) -> Target<'g> {
        // SAFETY: reads option variables, which GCC sets before it loads plugins.
        let target = unsafe { sys::cs_get_current_target() };
        Target {
            architecture: self.decode_text(target.architecture),
            features: to_features(target.features),
            disabled_features: to_features(target.forbidden),
            tuning: target.tuning,
            fpmath: target.float_unit,
            pointer_bits: target.pointer_bits,
            uses_intel_syntax: target.intel_syntax,
        }
    }

    /// The bit of the feature `name`, without those it implies, or 0 if this GCC does not know it.
    pub fn find_feature(self, name: &str) -> Features {
        // SAFETY: the name outlives the call.
        to_features(unsafe { sys::cs_find_feature(to_c_string(name).as_ptr()) })
    }

    pub fn list_options(self) -> impl Iterator<Item = CommandLineOption<'g>> {
        let get_option = |index| {
            let mut option = sys::cs_decoded_option::default();
            // SAFETY: the shim checks the index.
            unsafe { sys::cs_get_decoded_option(index, &mut option) }.then_some((index, option))
        };
        (0..).map_while(get_option).filter_map(move |(index, option)| {
            let sys::cs_decoded_option { text, argument, is_warning, is_parameter, is_for_front_end } =
                option;
            let (text, argument) = (self.decode_optional_text(text)?, self.decode_optional_text(argument));
            Some(CommandLineOption { text, argument, index, is_warning, is_parameter, is_for_front_end })
        })
    }

    /// Replaces the spelling of `option` that debug information, `-frecord-gcc-switches` and LTO objects record.
    pub fn set_recorded_option(self, option: &CommandLineOption<'g>, text: &str) {
        // SAFETY: the shim checks the index and copies the string. The old spelling stays allocated.
        unsafe { sys::cs_set_recorded_option(option.index, to_c_string(text).as_ptr()) }
    }

    /// The state of the option `name`, such as `ftree-vectorize`, in the same scope as [`Self::get_target`].
    pub fn get_option_state(self, name: &str) -> OptionState {
        // SAFETY: the name outlives the call.
        unsafe { sys::cs_get_option_state(to_c_string(name).as_ptr()) }
    }
}

impl Body<'_> {
    /// Runs `action` with this function's options and target as the current ones.
    pub fn with_own_options<T>(self, action: impl FnOnce() -> T) -> T {
        struct FunctionGuard;

        impl Drop for FunctionGuard {
            fn drop(&mut self) {
                // SAFETY: it matches the `cs_push_function` below, also after a panic.
                unsafe { sys::cs_pop_function() }
            }
        }

        // SAFETY: a live body.
        unsafe { sys::cs_push_function(self.raw) };
        let _guard = FunctionGuard;
        action()
    }

    /// Adds the optimization `options` to the function. Returns false if this GCC does not know one of them.
    /// Call it only from an IPA pass.
    pub fn add_options(self, options: &[&str], precedence: Precedence) -> bool {
        with_c_strings(options, |strings| {
            // SAFETY: a live body. The strings outlive the call, and an optimization node stores no pointer to them.
            unsafe {
                sys::cs_add_options(
                    self.raw,
                    strings.as_ptr(),
                    strings.len(),
                    precedence == Precedence::Plugin,
                )
            }
        })
    }
}
