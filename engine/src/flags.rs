//! llc's flags, as the command line and a pane's flags field both take them.
//!
//! As in llc, a flag has one dash or two, its value follows `=` or a space, a later value replaces an
//! earlier one, and `-mattr` adds up. A flag that we do not know is an error.

use wavebolt_codegen::trace::pass_names;
use wavebolt_codegen::{DenormalMode, Options};
use wavebolt_isa::{Os, Target};
use wavebolt_report::Pane;

/// What a list of words asked for.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub options: Options,
    /// Each of llc's flags that was given, in its one-word form.
    pub given: Vec<String>,
    /// The caller's own flags that were given, with their values.
    pub extras: Vec<(&'static str, String)>,
    /// The words that are not flags.
    pub inputs: Vec<String>,
}

type Outcome = Result<(), String>;

enum Action {
    Switch(fn(&mut Options, bool) -> Outcome),
    /// With the value's name in the help.
    Value(&'static str, fn(&mut Options, &str) -> Outcome),
}

struct Flag {
    name: &'static str,
    help: &'static str,
    action: Action,
}

const FLAGS: &[Flag] = &[
    Flag {
        name: "mcpu",
        help: "The processor: gfx1100, fiji, gfx9-generic...",
        action: Action::Value("NAME", |options, value| set(&mut options.cpu, value.to_owned())),
    },
    Flag {
        name: "mattr",
        help: "Features to turn on or off: +wavefrontsize64,-xnack",
        action: Action::Value("LIST", |options, value| {
            if !options.attributes.is_empty() {
                options.attributes.push(',');
            }
            options.attributes.push_str(value);
            Ok(())
        }),
    },
    Flag {
        name: "mtriple",
        help: "The target triple; the default is the module's, or else amdgcn",
        action: Action::Value("TRIPLE", |options, value| {
            only(value.split('-').next().unwrap_or(value), "amdgcn")?;
            set(&mut options.triple, value.to_owned())
        }),
    },
    Flag { name: "march", help: "The architecture", action: Action::Value("amdgcn", |_, value| only(value, "amdgcn")) },
    Flag { name: "O", help: "The optimization level", action: Action::Value("2", |_, value| only(value, "2")) },
    Flag { name: "filetype", help: "The kind of output", action: Action::Value("asm", |_, value| only(value, "asm")) },
    Flag {
        name: "global-isel",
        help: "Only 0: selection follows llc's SelectionDAG",
        action: Action::Switch(|_, is_on| only(if is_on { "1" } else { "0" }, "0")),
    },
    Flag {
        name: "verify-machineinstrs",
        help: "Check the machine code between passes",
        action: Action::Switch(|options, is_on| set(&mut options.verify, is_on)),
    },
    Flag {
        name: "print-after",
        help: "Print each function to standard error after these passes",
        action: Action::Value("PASSES", |options, value| {
            if let Some(unknown) = value.split(',').find(|&name| pass_names().all(|known| known != name)) {
                return Err(format!("no pass is named '{unknown}'; -print-after=help lists them"));
            }
            options.print_after.extend(value.split(',').map(str::to_owned));
            Ok(())
        }),
    },
    Flag {
        name: "print-after-all",
        help: "The same, after every pass",
        action: Action::Switch(|options, is_on| set(&mut options.print_after_all, is_on)),
    },
    Flag {
        name: "amdgpu-enable-delay-alu",
        help: "Insert s_delay_alu (on by default)",
        action: Action::Switch(|options, is_on| set(&mut options.enable_delay_alu, is_on)),
    },
    Flag {
        name: "amdgpu-enable-vopd",
        help: "Pair instructions as v_dual_* (on by default)",
        action: Action::Switch(|options, is_on| set(&mut options.enable_vopd, is_on)),
    },
    Flag {
        name: "amdhsa-code-object-version",
        help: "4, 5 or 6, for a module that does not say",
        action: Action::Value("N", |options, value| {
            let version = value.parse().ok().filter(|version| (4..=6).contains(version)).ok_or("expected 4, 5 or 6")?;
            set(&mut options.code_object_version, version)
        }),
    },
    Flag {
        name: "denormal-fp-math",
        help: "ieee, preserve-sign, positive-zero or dynamic",
        action: Action::Value("MODE", |options, value| set(&mut options.denormal_fp_math, Some(denormal_mode(value)?))),
    },
    Flag {
        name: "denormal-fp-math-f32",
        help: "The same, for float alone",
        action: Action::Value("MODE", |options, value| {
            set(&mut options.denormal_fp_math_f32, Some(denormal_mode(value)?))
        }),
    },
];

fn set<T>(field: &mut T, value: T) -> Outcome {
    *field = value;
    Ok(())
}

fn only(value: &str, supported: &str) -> Outcome {
    if value == supported { Ok(()) } else { Err(format!("Wavebolt supports only {supported}")) }
}

fn denormal_mode(value: &str) -> Result<DenormalMode, &'static str> {
    DenormalMode::from_name(value).ok_or("expected ieee, preserve-sign, positive-zero or dynamic")
}

impl Flags {
    /// `extra_names` are flags of the caller's own, each of which takes a value.
    pub fn parse<'a>(words: impl IntoIterator<Item = &'a str>, extra_names: &[&'static str]) -> Result<Self, String> {
        let (mut flags, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let Some((name, attached)) = split_flag(word) else {
                flags.inputs.push(word.to_owned());
                continue;
            };
            let mut value = || attached.or_else(|| words.next()).ok_or_else(|| format!("'{word}' needs a value"));
            if let Some(&extra) = extra_names.iter().find(|&&extra| extra == name) {
                flags.extras.push((extra, value()?.to_owned()));
                continue;
            }
            let flag = FLAGS.iter().find(|flag| flag.name == name).ok_or_else(|| format!("unknown flag '{word}'"))?;
            let (given, outcome) = match flag.action {
                Action::Switch(apply) => {
                    (word.to_owned(), switch(attached).and_then(|is_on| apply(&mut flags.options, is_on)))
                }
                Action::Value(_, apply) => {
                    let value = value()?;
                    (spell(name, value), apply(&mut flags.options, value))
                }
            };
            outcome.map_err(|why| format!("'{given}': {why}"))?;
            flags.given.push(given);
        }
        Ok(flags)
    }

    /// The options for a pane, whose processor is chosen apart from its flags. It wins over a function's
    /// `"target-cpu"`, or else every pane would show the same code for a module from clang.
    pub fn for_pane(pane: &Pane) -> Result<Options, String> {
        // Flags pasted from a shell command may be quoted, though no value has a space in it.
        let text = pane.flags.replace(['"', '\''], "");
        let flags = Self::parse(text.split_whitespace(), &["mcpu"])?;
        if let Some(input) = flags.inputs.first() {
            return Err(format!("'{input}' is not a flag"));
        }
        if !flags.extras.is_empty() {
            return Err("choose the processor with the pane's picker, not with -mcpu".to_owned());
        }
        if flags.options.print_after_all || !flags.options.print_after.is_empty() {
            return Err("the Passes view shows the function after each pass".to_owned());
        }
        if pane.processor.is_empty() {
            return Err("a pane needs a processor".to_owned());
        }
        Ok(Options { cpu: pane.processor.clone(), override_function_targets: true, ..flags.options })
    }

    /// Whether the processor and the features exist, which can be told before any source is read.
    pub fn check_target(options: &Options) -> Outcome {
        Target::new(Os::Unknown, &options.cpu, &options.attributes).map(drop).map_err(|error| error.to_string())
    }

    /// The last value given for one of the caller's own flags.
    pub fn extra(&self, name: &str) -> Option<&str> {
        self.extras.iter().rev().find(|(extra, _)| *extra == name).map(|(_, value)| value.as_str())
    }

    /// Each flag's spelling and meaning.
    pub fn help() -> impl Iterator<Item = (String, &'static str)> {
        FLAGS.iter().map(|flag| match flag.action {
            Action::Switch(_) => (format!("-{}[=0|1]", flag.name), flag.help),
            Action::Value(value, _) => (spell(flag.name, value), flag.help),
        })
    }
}

/// A flag's name and any value attached to it; `None` for a word that is not a flag.
fn split_flag(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-')).filter(|flag| !flag.is_empty())?;
    Some(match flag.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None if flag.len() == 2 && flag.starts_with('O') => ("O", Some(&flag[1..])),
        None => (flag, None),
    })
}

fn spell(name: &str, value: &str) -> String {
    if name == "O" { format!("-O{value}") } else { format!("-{name}={value}") }
}

fn switch(value: Option<&str>) -> Result<bool, String> {
    match value {
        None | Some("1" | "true" | "True" | "TRUE") => Ok(true),
        Some("0" | "false" | "False" | "FALSE") => Ok(false),
        Some(_) => Err("expected 0 or 1".to_owned()),
    }
}
