//! A module: its functions, global variables, aliases and named metadata.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Attachments, Attributes, ConstId, Constant, Context, Function, Loc, Md, MdId, TypeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "function");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AliasId(u32);
entity_impl!(AliasId, "alias");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub cx: Context,
    /// As written, or rewritten from the newer form that names a processor. Empty if absent.
    pub triple: String,
    /// The processor that a newer triple such as `amdgpu9.42-amd-amdhsa` names.
    pub triple_cpu: Option<String>,
    pub source_filename: Option<String>,
    pub inline_asm: Vec<String>,
    /// Definitions and declarations in source order. Intrinsics are not among them.
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub aliases: PrimaryMap<AliasId, Alias>,
    pub named_metadata: Vec<(String, Vec<MdId>)>,
}

keywords!(#[derive(Default)] Linkage {
    #[default] External = "external", Private = "private", Internal = "internal",
    AvailableExternally = "available_externally", LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr",
    Weak = "weak", WeakOdr = "weak_odr", Common = "common", Appending = "appending", ExternWeak = "extern_weak",
});

keywords!(#[derive(Default)] Visibility { #[default] Default = "default", Hidden = "hidden", Protected = "protected" });

/// What functions, variables and aliases have in common as linker symbols.
#[derive(Clone, Debug, Default)]
pub struct SymbolProperties {
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// Stated, or implied by linkage or visibility.
    pub dso_local: bool,
    /// `unnamed_addr`, as opposed to `local_unnamed_addr` or neither.
    pub unnamed_addr: bool,
    pub address_space: u32,
    pub section: Option<String>,
    pub comdat: Option<String>,
    pub align: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub loc: Loc,
    pub properties: SymbolProperties,
    /// The type of the contents.
    pub ty: TypeId,
    pub initializer: Option<ConstId>,
    pub is_constant: bool,
    pub externally_initialized: bool,
    pub attrs: Attributes,
    pub metadata: Attachments,
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: String,
    pub loc: Loc,
    pub properties: SymbolProperties,
    pub ty: TypeId,
    pub target: ConstId,
}

impl Linkage {
    /// Whether the linker may choose a definition that behaves differently.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::LinkOnce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
    }

    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }
}

impl Module {
    pub fn function_named(&self, name: &str) -> Option<FuncId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }

    /// The name and properties of the function, variable or alias that a constant is the address of.
    pub fn symbol(&self, constant: &Constant) -> Option<(&str, &SymbolProperties)> {
        match *constant {
            Constant::Global(id) => Some((&self.globals[id].name, &self.globals[id].properties)),
            Constant::Function(id) => Some((&self.functions[id].name, &self.functions[id].properties)),
            Constant::Alias(id) => Some((&self.aliases[id].name, &self.aliases[id].properties)),
            _ => None,
        }
    }

    pub fn named_metadata(&self, name: &str) -> &[MdId] {
        self.named_metadata.iter().find(|entry| entry.0 == name).map_or(&[], |entry| &entry.1)
    }

    /// The value of an entry of `!llvm.module.flags`.
    pub fn flag(&self, name: &str) -> Option<Md> {
        self.named_metadata("llvm.module.flags").iter().find_map(|&node| match *self.cx.md_operands(node) {
            [_, key, value] if self.cx.md_string(key) == Some(name) => Some(value),
            _ => None,
        })
    }

    /// Lets a module pass change one function, with new types and constants going to the module's context.
    /// The pass calls [`Module::share_context`] when it has finished.
    pub fn edit_function<T>(&mut self, id: FuncId, edit: impl FnOnce(&mut Function) -> T) -> T {
        std::mem::swap(&mut self.cx, &mut self.functions[id].cx);
        let result = edit(&mut self.functions[id]);
        std::mem::swap(&mut self.cx, &mut self.functions[id].cx);
        result
    }

    /// Gives every function the module's context as it now stands.
    pub fn share_context(&mut self) {
        self.cx.freeze();
        self.functions.values_mut().for_each(|function| function.cx = self.cx.clone());
    }
}
