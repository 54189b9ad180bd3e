//! The AArch64 facts about targets that lint rules and advice need.

use super::Aarch64;
use crate::arch::remedies::Remedies;

impl Remedies for Aarch64 {
    /// Maps `__ARM_FEATURE_SVE2` to `sve2`. The caller asks GCC whether the result is a valid feature.
    fn map_macro_to_feature(&self, name: &str) -> Option<String> {
        let feature = match name.strip_prefix("__ARM_FEATURE_")? {
            "ATOMICS" => "lse",
            "BF16_VECTOR_ARITHMETIC" => "bf16",
            "CRC32" => "crc",
            "FP16_FML" => "fp16fml",
            "FP16_SCALAR_ARITHMETIC" | "FP16_VECTOR_ARITHMETIC" => "fp16",
            "MATMUL_INT8" => "i8mm",
            "QRDMX" => "rdma",
            suffix => suffix,
        };
        Some(feature.to_ascii_lowercase())
    }

    fn get_version_attribute(&self) -> &'static str {
        "target_version"
    }

    fn combine_targets(&self, targets: [&str; 2], _gcc_version: u32) -> Option<String> {
        Some(targets.join("+"))
    }
}
