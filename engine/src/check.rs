//! Reads assembly from anywhere as one target would.

use wavebolt_analysis::Listing;
use wavebolt_codegen::Options;
use wavebolt_isa::asm::Stated;
use wavebolt_isa::{Os, Processor, Target};
use wavebolt_report::PaneReport;

/// Analyses `text` for the options' processor, or else for the one that its directives name.
pub fn check(text: &str, options: &Options) -> Result<PaneReport, String> {
    let (target, name) = target_for(&Stated::read(text), options)?;
    let mut comparison = wavebolt_analysis::compare(&[Some(Listing { text, origins: &[], target })]);
    Ok(PaneReport { target: Some(name), ..comparison.panes.remove(0) })
}

/// The target, with its processor and features by name. What the options say wins over what the text does.
pub(crate) fn target_for(stated: &Stated, options: &Options) -> Result<(Target, (String, String)), String> {
    let name = match (options.cpu.as_str(), stated.processor) {
        ("", Some(processor)) => processor.name,
        ("", None) if options.triple.is_empty() => return Err("the assembly names no processor; give -mcpu".to_owned()),
        ("", None) => Processor::default_for(Os::from_triple(&options.triple) == Os::AmdHsa).name,
        (name, _) => name,
    };
    let mut attributes = Processor::by_name(name).map(|processor| stated.attributes(processor)).unwrap_or_default();
    attributes.retain(|attribute| !options.attributes.contains(attribute[1..].trim_end_matches("64")));
    attributes.extend(options.attributes.split_terminator(','));
    let attributes = attributes.join(",");
    let target = Target::new(Os::from_triple(&options.triple), name, &attributes).map_err(|error| error.to_string())?;
    Ok((target, (name.to_owned(), attributes)))
}
