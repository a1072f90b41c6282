//! Prints IR as text that this parser and LLVM's both read back. Debug information is left out.

mod function;
mod operands;

use std::fmt::Write;

use cranelift_entity::EntityRef;

use crate::{Context, Function, Global, Linkage, MdId, Module, SymbolProperties, Type, TypeId, Visibility};
use operands::{Printer, escape, identifier, join};

/// One function. `module` gives the names of the symbols that it refers to.
pub fn print_function(module: &Module, func: &Function) -> String {
    function::print(Printer { module, cx: &func.cx }, func)
}

pub fn print_module(module: &Module) -> String {
    let printer = Printer { module, cx: &module.cx };
    let mut lines = Vec::new();
    lines.extend(module.source_filename.iter().map(|name| format!("source_filename = \"{}\"", escape(name))));
    if !module.triple.is_empty() {
        lines.push(format!("target triple = \"{}\"", escape(&module.triple)));
    }
    lines.extend(module.inline_asm.iter().map(|text| format!("module asm \"{}\"", escape(text))));
    lines.extend((0..module.cx.layouts.len()).filter_map(|index| type_definition(&module.cx, TypeId::new(index))));
    lines.extend(module.globals.values().map(|global| variable(printer, global)));
    lines.extend(module.aliases.values().map(|alias| {
        let (name, ty) = (identifier(&alias.name), module.cx.type_name(alias.ty));
        format!("@{name} = {}alias {ty}, {}", linkage(&alias.properties), printer.typed_constant(alias.target))
    }));
    lines.extend(module.functions.values().map(|func| format!("\n{}", print_function(module, func).trim_end())));
    lines.extend(
        module
            .named_metadata
            .iter()
            .filter(|(name, _)| name != "llvm.dbg.cu")
            .map(|(name, nodes)| format!("!{name} = !{{{}}}", join(nodes.iter().map(|node| node.to_string())))),
    );
    lines.extend((0..module.cx.nodes.len()).map(MdId::new).map(|node| {
        format!("{node} = !{{{}}}", join(module.cx.md_operands(node).iter().map(|&md| printer.metadata(md))))
    }));
    lines.join("\n") + "\n"
}

fn type_definition(cx: &Context, ty: TypeId) -> Option<String> {
    let body = match &cx[ty] {
        Type::Struct { fields, packed, name: Some(_) } => cx.struct_body(fields, *packed),
        Type::Opaque(_) => "opaque".into(),
        _ => return None,
    };
    Some(format!("{} = type {body}", cx.type_name(ty)))
}

/// Linkage and visibility, each followed by a space.
fn linkage(properties: &SymbolProperties) -> String {
    let is_implied = properties.linkage.is_local() || properties.visibility != Visibility::Default;
    let words = [
        (properties.linkage != Linkage::External, properties.linkage.keyword()),
        (properties.dso_local && !is_implied, "dso_local"),
        (properties.visibility != Visibility::Default, properties.visibility.keyword()),
    ];
    words.into_iter().filter(|word| word.0).flat_map(|word| [word.1, " "]).collect()
}

/// Section and alignment, each after `separator`.
fn placement(properties: &SymbolProperties, separator: &str) -> String {
    let section = properties.section.iter().map(|name| format!("{separator}section \"{}\"", escape(name)));
    section.chain(properties.align.map(|align| format!("{separator}align {align}"))).collect()
}

fn variable(printer: Printer<'_>, global: &Global) -> String {
    let properties = &global.properties;
    let mut text = format!("@{} = ", identifier(&global.name));
    if global.initializer.is_none() && properties.linkage == Linkage::External {
        text += "external ";
    }
    text += &linkage(properties);
    if properties.unnamed_addr {
        text += "unnamed_addr ";
    }
    let _ = write!(text, "addrspace({}) ", properties.address_space);
    if global.externally_initialized {
        text += "externally_initialized ";
    }
    text += if global.is_constant { "constant " } else { "global " };
    text += &global.initializer.map_or_else(|| printer.cx.type_name(global.ty), |value| printer.typed_constant(value));
    text + &placement(properties, ", ")
        + &printer.attachments(&global.metadata, ",")
        + &printer.attributes(&global.attrs)
}
