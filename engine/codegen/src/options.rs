//! llc's options, and how they combine with what a module and each function say.

use wavebolt_ir::{AttrValue, Diagnostic, Function, Module};
use wavebolt_mir::{Feature, Os, PassOptions, Target};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-mtriple`. If empty, the module's, or else `amdgcn`.
    pub triple: String,
    /// `-mcpu`. If empty, the one that the module's triple names, if any.
    pub cpu: String,
    /// `-mattr`.
    pub attributes: String,
    /// Ignore each function's `"target-cpu"` and `"target-features"`, which llc lets win over `-mcpu`.
    pub override_function_targets: bool,
    /// `-verify-machineinstrs`: check the code after every pass.
    pub verify: bool,
    pub enable_delay_alu: bool,
    pub enable_vopd: bool,
    /// For a module that does not state one.
    pub code_object_version: u32,
    /// For functions that do not state one.
    pub denormal_fp_math: Option<DenormalMode>,
    pub denormal_fp_math_f32: Option<DenormalMode>,
    /// The passes after which each function is kept as text.
    pub print_after: Vec<String>,
    pub print_after_all: bool,
    /// Keep a record of the selection rules that won and lost.
    pub explain: bool,
    /// Compile only this function and those that it calls.
    pub only_function: Option<String>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            triple: String::new(),
            cpu: String::new(),
            attributes: String::new(),
            override_function_targets: false,
            verify: false,
            enable_delay_alu: true,
            enable_vopd: true,
            code_object_version: 6,
            denormal_fp_math: None,
            denormal_fp_math_f32: None,
            print_after: Vec::new(),
            print_after_all: false,
            explain: false,
            only_function: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DenormalMode {
    Ieee,
    PreserveSign,
    PositiveZero,
    Dynamic,
}

impl DenormalMode {
    pub fn name(self) -> &'static str {
        ["ieee", "preserve-sign", "positive-zero", "dynamic"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<DenormalMode> {
        [Self::Ieee, Self::PreserveSign, Self::PositiveZero, Self::Dynamic].into_iter().find(|mode| mode.name() == name)
    }
}

/// The options as they apply to one module.
pub struct Settings<'a> {
    pub options: &'a Options,
    pub triple: &'a str,
    /// For functions that name none, and for the module's own directives.
    pub target: Target,
    pub passes: PassOptions,
    cpu: &'a str,
}

impl<'a> Settings<'a> {
    pub fn new(module: &'a Module, options: &'a Options) -> Result<Settings<'a>, String> {
        let first_given = |choices: [&'a str; 3]| choices.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
        let triple = first_given([&options.triple, &module.triple, "amdgcn"]);
        if triple.split('-').next() != Some("amdgcn") {
            return Err(format!("the target triple '{triple}' is not an amdgcn one; give -mtriple=amdgcn-amd-amdhsa"));
        }
        let cpu = first_given([&options.cpu, module.triple_cpu.as_deref().unwrap_or_default(), ""]);
        let target =
            Target::new(Os::from_triple(triple), cpu, &options.attributes).map_err(|error| error.to_string())?;
        let stated =
            ["amdhsa_code_object_version", "amdgpu_code_object_version"].iter().find_map(|key| module.flag(key));
        let version =
            stated.and_then(|flag| module.cx.md_int(flag)).map_or(options.code_object_version, |v| (v / 100) as u32);
        if target.os() == Os::AmdHsa && !(4..=6).contains(&version) {
            return Err(format!("code object version {version} is not supported; it must be 4, 5 or 6"));
        }
        let passes = PassOptions {
            delay_alu: options.enable_delay_alu,
            vopd: options.enable_vopd,
            explain: options.explain,
            verify: options.verify,
            code_object_version: version,
        };
        Ok(Settings { options, triple, target, passes, cpu })
    }

    /// As in llc, a function's own processor replaces `-mcpu`, and `-mattr` is applied after its own features.
    pub fn function_target(&self, function: &Function, warnings: &mut Vec<Diagnostic>) -> Result<Target, Diagnostic> {
        let [cpu, features] = ["target-cpu", "target-features"].map(|name| function.attrs.string(name));
        if self.options.override_function_targets || cpu.or(features).is_none() {
            return Ok(self.target);
        }
        let is_known = |item: &&str| Feature::from_name(item.trim().trim_start_matches(['+', '-'])).is_some();
        let (mut known, unknown): (Vec<_>, Vec<_>) =
            features.unwrap_or_default().split_terminator(',').partition(is_known);
        if !unknown.is_empty() {
            let message = format!("ignoring features that LLVM 22 does not have: {}", unknown.join(", "));
            warnings.push(Diagnostic::warning(function.loc, message).in_function(&function.name));
        }
        known.push(&self.options.attributes);
        Target::new(self.target.os(), cpu.unwrap_or(self.cpu), &known.join(","))
            .map_err(|error| Diagnostic::error(function.loc, error.to_string()))
    }

    /// Gives a function the denormal modes of the options, where it states none.
    pub fn apply_defaults(&self, function: &mut Function) {
        let options = self.options;
        for (name, mode) in
            [("denormal-fp-math", options.denormal_fp_math), ("denormal-fp-math-f32", options.denormal_fp_math_f32)]
        {
            if let Some(mode) = mode.filter(|_| !function.attrs.has(name)) {
                function.attrs.set(name, AttrValue::String(format!("{0},{0}", mode.name()).into()));
            }
        }
    }
}
