//! Calls: to intrinsics, functions, pointers and inline assembly.

use std::sync::Arc;

use super::lexer::{Kind, Name, Token};
use super::{Parser, Result, fail, upgrade};
use crate::{CallSite, Callee, Constant, InlineAsm, Inst, Op, TailKind, Type, TypeId, Value};

enum Called<'a> {
    /// Resolved once the arguments are known, since older IR may need them rewritten.
    Intrinsic(Token<'a>),
    Asm(InlineAsm),
    Address(Value),
}

impl<'a> Parser<'a> {
    pub(super) fn call(&mut self, tail: TailKind) -> Result<Option<Inst>> {
        let flags = self.flags();
        let mut site = CallSite { tail, conv: self.calling_convention()?, ..CallSite::default() };
        site.ret_attrs = self.attributes()?;
        self.address_space()?;
        let ty = self.result_type(&mut site)?;
        if self.peek().text.starts_with("@llvm.dbg.") {
            self.next();
            self.skip_parentheses()?;
            self.attributes()?;
            while self.eat(",") && self.attachment(&mut Default::default())? {}
            return Ok(None);
        }
        let called = self.called()?;
        self.expect("(")?;
        let args = self.list(")", |p| {
            let ty = p.value_type()?;
            site.arg_attrs.push(p.attributes()?);
            p.value(ty)
        })?;
        site.attrs = self.attributes()?;
        self.operand_bundles()?;
        let mut inst = Inst::new(Op::Call(Callee::Indirect), ty, &args).with_flags(flags);
        match called {
            Called::Intrinsic(token) => {
                let name = if let Name::Text(name) = token.name() { name } else { "".into() };
                if !upgrade::intrinsic_call(&mut self.func, &name, &mut inst, &mut site) {
                    return fail(
                        token.loc,
                        format!("'{name}' is not among the intrinsics that Wavebolt knows for AMDGPU"),
                    );
                }
            }
            Called::Asm(asm) => inst.op = Op::Call(Callee::Asm(asm)),
            Called::Address(address) => match address.as_const().map(|constant| &self.func.cx[constant]) {
                Some(&Constant::Function(id)) => {
                    inst.op = Op::Call(Callee::Function(id));
                    site.attrs = self.module.functions[id].attrs.union(&site.attrs);
                }
                _ => inst.operands.push(address),
            },
        }
        inst.call = matches!(inst.op, Op::Call(_)).then(|| Arc::new(site));
        Ok(Some(inst))
    }

    /// A call states either its result's type or the whole function type.
    fn result_type(&mut self, site: &mut CallSite) -> Result<TypeId> {
        let ty = self.ty()?;
        let Type::Function { ret, ref params, variadic } = self.func.cx[ty] else { return Ok(ty) };
        site.fixed_args = variadic.then_some(params.len() as u32);
        Ok(ret)
    }

    fn called(&mut self) -> Result<Called<'a>> {
        let token = self.peek();
        Ok(match token.kind {
            // Like llc, take an unknown `llvm.*` that is declared to be an ordinary function.
            Kind::Global if token.text.contains("llvm.") && !self.symbols.contains_key(&token.name()) => {
                Called::Intrinsic(self.next())
            }
            Kind::Local => Called::Address(self.value(self.type_of_next_local().unwrap_or(TypeId::PTR))?),
            _ if self.eat("asm") => Called::Asm(self.inline_asm()?),
            _ => Called::Address(self.constant_like(TypeId::PTR)?.into()),
        })
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let (has_side_effects, aligns_stack) = (self.eat("sideeffect"), self.eat("alignstack"));
        while self.eat("inteldialect") || self.eat("unwind") {}
        let text = self.string()?;
        self.expect(",")?;
        let constraints = self.string()?;
        let (text, constraints) = (self.cx().symbol(&text), self.cx().symbol(&constraints));
        Ok(InlineAsm { text, constraints, has_side_effects, aligns_stack })
    }

    /// Bundles carry hints and convergence tokens, neither of which is used, so they are checked and dropped.
    fn operand_bundles(&mut self) -> Result<()> {
        if self.eat("[") {
            self.list("]", |p| {
                p.string()?;
                p.expect("(")?;
                p.list(")", Self::typed_value)
            })?;
        }
        Ok(())
    }
}
