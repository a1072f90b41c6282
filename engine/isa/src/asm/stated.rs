//! Tells assembly from IR, and finds the target that it was written for.

use super::{Content, Statement, lines, registers_in};
use crate::{Generation, Processor, Target};

/// How many lines that hold something are looked at to tell the language.
const SAMPLE_LINES: usize = 200;
const IR_OPENINGS: [&str; 8] = ["define ", "declare ", "target ", "source_filename", "attributes ", "@", "%", "!"];
const DIRECTIVES: [&str; 7] = [".text", ".amd", ".section", ".globl", ".type", ".p2align", ".file"];

/// Whether the first line that tells is one of assembly.
pub fn is_assembly(text: &str) -> bool {
    let target = Target::of(Processor::default_for(false));
    let mut sample = lines(text).filter(|line| line.content != Content::Empty).take(SAMPLE_LINES);
    let verdict = sample.find_map(|line| match line.content {
        _ if IR_OPENINGS
            .iter()
            .any(|opening| line.code.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with(opening)) =>
        {
            Some(false)
        }
        Content::Directive { name, .. } => DIRECTIVES.iter().any(|known| name.starts_with(known)).then_some(true),
        Content::Instruction(code) => Statement::parse(code, &target).first.opcode.map(|_| true),
        _ => None,
    });
    verdict.unwrap_or(false)
}

/// What assembly says of its own target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stated {
    pub processor: Option<&'static Processor>,
    /// By directives, or failing those by how it names lane masks.
    pub is_wave64: Option<bool>,
    pub splits_workgroups: bool,
    pub names_halves: bool,
}

impl Stated {
    pub fn read(text: &str) -> Self {
        let (mut stated, mut by_masks) = (Self::default(), None);
        for line in lines(text) {
            if let Content::Instruction(code) = line.content {
                let saves_exec = code.split_once("_saveexec_b").map(|(_, rest)| rest.starts_with("64"));
                let is_pair = code.starts_with("v_dual_").then_some(false);
                let vcc = code
                    .starts_with("v_")
                    .then(|| code.split([' ', ',']).find(|word| ["vcc", "vcc_lo"].contains(word)));
                by_masks = is_pair.or(by_masks).or(saves_exec).or(vcc.flatten().map(|name| name == "vcc"));
                stated.names_halves |= (code.contains(".l") || code.contains(".h"))
                    && registers_in(code).any(|it| it.1.name.halves() == 1);
                continue;
            }
            let mut words = line.code.split([' ', '\t', '"', '\'']).filter(|word| !word.is_empty());
            match (words.next(), words.next()) {
                (Some(".amdgcn_target" | ".amd_amdgpu_isa" | "amdhsa.target:"), Some(id)) => {
                    let name = id.find("gfx").and_then(|start| id[start..].split([':', '+']).next());
                    stated.processor = stated.processor.or(name.and_then(Processor::by_name));
                }
                (Some(".amdhsa_wavefront_size32"), Some(value)) => {
                    stated.is_wave64 = Some(value == "0" && stated.is_wave64 != Some(false))
                }

                (Some(".amdhsa_tg_split"), Some("1")) => stated.splits_workgroups = true,
                _ => {}
            }
        }
        Self { is_wave64: stated.is_wave64.or(by_masks), ..stated }
    }

    /// The features that reading it on `processor` calls for, as `-mattr` takes them.
    pub fn attributes(&self, processor: &Processor) -> Vec<&'static str> {
        let generation = processor.generation;
        let is_own = self.processor == Some(processor);
        let wanted = [
            ("+wavefrontsize64", self.is_wave64 == Some(true) && generation >= Generation::Gfx10),
            ("+tgsplit", self.splits_workgroups && is_own),
            ("+real-true16", self.names_halves && is_own && generation >= Generation::Gfx12),
        ];
        wanted.into_iter().filter_map(|(attribute, is_wanted)| is_wanted.then_some(attribute)).collect()
    }
}
