//! The instructions of the x86-64 baseline. An unlisted instruction is assumed to belong to an extension.
//!
//! The tables contain *stems*: mnemonics without a size suffix or the `v` of a VEX or EVEX form.
//!
//! ```text
//! addl => add      vmulps => mulps      vpxorq => pxor      popcntq => popcnt (not baseline)
//! ```

use once_cell::sync::Lazy;
use rustc_hash::FxHashSet;

use crate::arch::starts_with_any;

type MnemonicSet = Lazy<FxHashSet<&'static str>>;

/// Baseline integer instructions. Each may have a size suffix in AT&T syntax.
pub static INTEGER: MnemonicSet = Lazy::new(|| {
    "adc add and bsf bsr bswap bt btc btr bts call cbtw cbw cdq cdqe cld cltd cltq cmp cmps cmpxchg cqo cqto \
     cwd cwde cwtd cwtl dec div endbr32 endbr64 idiv imul inc int3 jmp lea leave lfence lods mfence mov movabs \
     movnti movs movsb movsl movsw movsx movsxd movzb movzw movzx mul neg nop not or pause pop popf \
     prefetchnta prefetcht0 prefetcht1 prefetcht2 push pushf rcl rcr ret rol ror sal sar sbb scas sfence shl \
     shld shr shrd std stos sub test ud2 xadd xchg xor"
        .split(' ')
        .collect()
});

/// Scalar integer instructions of extensions, which may also have a size suffix.
pub static EXTENSION_INTEGER: MnemonicSet = Lazy::new(|| {
    "adcx adox andn bextr blsi blsmsk blsr bzhi crc32 lzcnt movbe mulx pdep pext popcnt tzcnt"
        .split(' ')
        .collect()
});

/// SSE and SSE2 floating-point instructions, without their `ps`, `pd`, `ss` or `sd` suffix.
static SSE2_FLOAT: MnemonicSet = Lazy::new(|| {
    "add and andn comi div max min mov mova movh movhl movl movlh movmsk movnt movu mul or rcp rsqrt shuf sqrt \
     sub ucomi unpckh unpckl xor"
        .split(' ')
        .collect()
});

static SSE2_OTHER: MnemonicSet = Lazy::new(|| {
    "cvtdq2pd cvtdq2ps cvtpd2dq cvtpd2ps cvtps2dq cvtps2pd cvtsd2si cvtsd2ss cvtsi2sd cvtsi2ss cvtss2sd \
     cvtss2si cvttpd2dq cvttps2dq cvttsd2si cvttss2si ldmxcsr maskmovdqu movd movdqa movdqu movntdq movq \
     packssdw packsswb packuswb paddb paddd paddq paddsb paddsw paddusb paddusw paddw pand pandn pavgb pavgw \
     pcmpeqb pcmpeqd pcmpeqw pcmpgtb pcmpgtd pcmpgtw pextrw pinsrw pmaddwd pmaxsw pmaxub pminsw pminub \
     pmovmskb pmulhuw pmulhw pmullw pmuludq por psadbw pshufd pshufhw pshuflw pslld pslldq psllq psllw psrad \
     psraw psrld psrldq psrlq psrlw psubb psubd psubq psubsb psubsw psubusb psubusw psubw punpckhbw punpckhdq \
     punpckhqdq punpckhwd punpcklbw punpckldq punpcklqdq punpcklwd pxor stmxcsr"
        .split(' ')
        .collect()
});

/// Instructions that replace a long sequence or a library call, not just one or two moves.
pub const HIGH_GAIN_PREFIXES: [&str; 12] = [
    "popcnt", "lzcnt", "round", "fmadd", "fmsub", "fnmadd", "fnmsub", "pmulld", "pshufb", "cvtph2ps",
    "cvtps2ph", "pdp",
];

/// Returns the stem of `mnemonic`.
pub fn strip_affixes(mnemonic: &str) -> &str {
    let is_integer = |name: &str| INTEGER.contains(name) || EXTENSION_INTEGER.contains(name);
    let unprefixed = mnemonic.strip_prefix('v').map_or(mnemonic, strip_evex_element_size);
    let unsuffixed = if unprefixed.starts_with("cvt") {
        unprefixed.strip_suffix(['l', 'q', 'x', 'y']).filter(|name| SSE2_OTHER.contains(name))
    } else {
        unprefixed
            .strip_suffix(['b', 'w', 'l', 'q'])
            .filter(|name| is_integer(name) && !is_integer(unprefixed))
    };
    unsuffixed.unwrap_or(unprefixed)
}

/// Removes the element size that an EVEX `mnemonic` has and its SSE2 equivalent lacks.
fn strip_evex_element_size(mnemonic: &str) -> &str {
    match mnemonic {
        "pandd" | "pandq" | "pandnd" | "pandnq" | "pord" | "porq" | "pxord" | "pxorq" => {
            &mnemonic[..mnemonic.len() - 1]
        }
        _ if mnemonic.starts_with("movdq") => mnemonic.trim_end_matches(|c: char| c.is_ascii_digit()),
        _ => mnemonic,
    }
}

/// Whether the operation `stem` is in SSE2 or an older ISA.
pub fn is_baseline(stem: &str) -> bool {
    let float_stem = ["ps", "pd", "ss", "sd"].iter().find_map(|suffix| stem.strip_suffix(suffix));
    let is_conditional =
        ["j", "set", "cmov"].iter().any(|prefix| stem.strip_prefix(prefix).is_some_and(is_condition_code));
    INTEGER.contains(stem)
        || SSE2_OTHER.contains(stem)
        // The scalar non-temporal stores belong to SSE4a.
        || float_stem.is_some_and(|float| SSE2_FLOAT.contains(float) && !stem.starts_with("movnts"))
        || float_stem.is_some_and(|float| float.starts_with("cmp"))
        || is_conditional
        || starts_with_any(stem, &X87_PREFIXES)
}

/// Baseline x87 instructions. No prefix matches `fisttp`, which belongs to SSE3.
const X87_PREFIXES: [&str; 19] = [
    "fabs", "fadd", "fchs", "fcmov", "fcom", "fdiv", "fild", "fistp", "fld", "fmul", "fnstcw", "fnstsw",
    "fprem", "frndint", "fsqrt", "fst", "fsub", "fucom", "fxch",
];

pub fn is_condition_code(text: &str) -> bool {
    let positive = text.strip_prefix('n').unwrap_or(text);
    matches!(positive, "a" | "ae" | "b" | "be" | "c" | "e" | "g" | "ge" | "l" | "le" | "o" | "p" | "s" | "z")
}
