//! Function bodies: blocks, the naming of local values, and references to ones defined further on.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Name, Token};
use super::{Parser, Result, fail};
use crate::function::Block;
use crate::{BlockId, Constant, FuncId, Inst, Loc, Md, Op, Position, Symbol, TypeId, Value};

#[derive(Default)]
pub struct Locals<'a> {
    names: FxHashMap<Name<'a>, Local>,
    /// The number that the next unnamed value or block takes.
    next_number: u32,
}

#[derive(Clone, Copy)]
struct Local {
    entity: Entity,
    /// The position of the first use, until the definition is seen.
    pending: Option<u32>,
}

#[derive(Clone, Copy)]
enum Entity {
    Value(Value),
    Block(BlockId),
}

impl<'a> Parser<'a> {
    pub(super) fn body(&mut self, id: FuncId, param_names: &[Option<Token<'a>>]) -> Result<()> {
        let mut function = self.module.functions[id].clone();
        std::mem::swap(&mut function.cx, &mut self.func.cx);
        self.func = function;
        self.locals = Locals::default();
        // Room for the whole body, going by its lines and its tokens, saves moving it as it grows.
        let lines = self.tokens[self.end - 1].loc.line.saturating_sub(self.loc().line) as usize;
        let statements = lines.min((self.end - self.position) / 4);
        self.locals.names.reserve(statements);
        self.func.insts.reserve(statements);
        let result = self.blocks(param_names).map_err(|error| Box::new(error.in_function(&self.func.name)));
        let function = &mut self.module.functions[id];
        if result.is_ok() {
            std::mem::swap(function, &mut self.func);
            std::mem::swap(&mut function.cx, &mut self.func.cx);
        } else {
            function.is_broken = true;
        }
        result
    }

    fn blocks(&mut self, param_names: &[Option<Token<'a>>]) -> Result<()> {
        for (index, &token) in param_names.iter().enumerate() {
            let (name, symbol, _) = self.new_name(token, self.func.loc)?;
            self.func.params[index].name = symbol;
            self.define(name, Entity::Value(Value::Arg(index as u32)));
        }
        while self.eat("prefix") || self.eat("prologue") || self.eat("personality") {
            self.typed_constant()?;
        }
        let mut metadata = std::mem::take(&mut self.func.metadata);
        while self.attachment(&mut metadata)? {}
        self.func.metadata = metadata;
        self.expect("{")?;
        self.block()?;
        while !self.eat("}") {
            if self.peek().kind == Kind::End {
                return self.expected("'}'");
            } else if self.at("uselistorder") {
                while !self.eat("}") && self.next().kind != Kind::End {}
            } else {
                self.block()?;
            }
        }
        match self
            .locals
            .names
            .values()
            .filter_map(|local| local.pending)
            .min()
            .map(|index| self.tokens[index as usize])
        {
            Some(token) => fail(token.loc, format!("use of undefined value '{}'", token.text)),
            None => Ok(()),
        }
    }

    fn block(&mut self) -> Result<()> {
        let loc = self.loc();
        let label = self.eat_kind(Kind::Label);
        let (name, symbol, used) = self.new_name(label, loc)?;
        let block = match used {
            Some(Entity::Block(block)) => block,
            Some(Entity::Value(_)) => return fail(loc, "this label is used as a value"),
            None => self.func.block_data.push(Block::default()),
        };
        self.func.block_data[block].name = symbol;
        self.func.layout.push(block);
        self.define(name, Entity::Block(block));
        while self.func.terminator(block).is_none() {
            if self.eat_kind(Kind::DebugRecord).is_some() {
                self.skip_parentheses()?;
            } else if self.at("}") || self.peek().kind == Kind::Label {
                return fail(self.loc(), "the block before this needs a terminator such as 'br' or 'ret'");
            } else {
                self.statement(block)?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, block: BlockId) -> Result<()> {
        let loc = self.loc();
        let result = self.eat_kind(Kind::Local);
        if result.is_some() {
            self.expect("=")?;
        }
        let Some(mut inst) = self.instruction()? else { return Ok(()) };
        while self.eat(",") {
            if !self.attachment(&mut inst.metadata)? {
                return self.expected("metadata");
            }
        }
        inst.loc = loc;
        if inst.ty == TypeId::VOID {
            self.func.insert(Position::End(block), inst);
            return result.map_or(Ok(()), |_| fail(loc, "an instruction without a result cannot have a name"));
        }
        let (name, symbol, used) = self.new_name(result, loc)?;
        inst.name = symbol;
        let id = match used {
            None => self.func.insert(Position::End(block), inst),
            Some(Entity::Value(Value::Inst(id))) if self.func[id].ty == inst.ty => {
                // LLVM moves a placeholder's uses over one by one, which reverses them.
                self.func.insts[id].users.reverse();
                self.func[id] = inst;
                self.func.link(id, Position::End(block));
                self.func.record_uses(id);
                id
            }
            Some(Entity::Value(early)) => return self.type_mismatch(loc, "this", inst.ty, self.func.type_of(early)),
            Some(Entity::Block(_)) => return fail(loc, "this value is used as a label"),
        };
        self.define(name, Entity::Value(id.into()));
        Ok(())
    }

    /// Checks a definition's name, or gives it the next number. Also returns what earlier uses took it to be.
    fn new_name(&mut self, token: Option<Token<'a>>, loc: Loc) -> Result<(Name<'a>, Option<Symbol>, Option<Entity>)> {
        let name = token.map_or(Name::Number(self.locals.next_number), Token::name);
        let earlier = self.locals.names.get(&name).copied();
        if earlier.is_some_and(|local| local.pending.is_none()) {
            return fail(loc, format!("redefinition of '{}'", token.map_or("an unnamed value", |token| token.text)));
        }
        let symbol = match &name {
            Name::Text(text) => Some(self.cx().symbol(text)),
            Name::Number(number) => {
                self.locals.next_number = self.locals.next_number.max(number.saturating_add(1));
                None
            }
        };
        Ok((name, symbol, earlier.map(|local| local.entity)))
    }

    fn define(&mut self, name: Name<'a>, entity: Entity) {
        self.locals.names.insert(name, Local { entity, pending: None });
    }

    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    pub(super) fn value(&mut self, ty: TypeId) -> Result<Value> {
        if ty == TypeId::METADATA {
            return self.metadata_value();
        }
        let Some(token) = self.eat_kind(Kind::Local) else { return self.constant(ty).map(Value::Const) };
        let local = self.locals.names.entry(token.name()).or_insert_with(|| {
            let placeholder = self.func.push_unlinked(Inst::new(Op::Freeze, ty, &[]));
            Local { entity: Entity::Value(placeholder.into()), pending: Some(self.position as u32 - 1) }
        });
        let found = match local.entity {
            Entity::Value(value) if self.func.type_of(value) == ty => return Ok(value),
            Entity::Value(value) => self.func.type_of(value),
            Entity::Block(_) => TypeId::LABEL,
        };
        self.type_mismatch(token.loc, &format!("'{}'", token.text), found, ty)
    }

    /// The type of the local value that comes next, if it is already known.
    pub(super) fn type_of_next_local(&self) -> Option<TypeId> {
        match self.locals.names.get(&self.peek().name())?.entity {
            Entity::Value(value) => Some(self.func.type_of(value)),
            Entity::Block(_) => None,
        }
    }

    fn metadata_value(&mut self) -> Result<Value> {
        let operand = if self.at("!") || self.peek().kind == Kind::Metadata {
            self.metadata_operand()?
        } else {
            self.nested(Self::typed_value)?.as_const().map_or(Md::Null, Md::Const)
        };
        Ok(self.cx().intern_constant(TypeId::METADATA, Constant::Metadata(operand)).into())
    }

    pub(super) fn label(&mut self) -> Result<BlockId> {
        self.expect("label")?;
        self.block_reference()
    }

    pub(super) fn block_reference(&mut self) -> Result<BlockId> {
        let token = self.expect_kind(Kind::Local, "a block's name")?;
        let local = self.locals.names.entry(token.name()).or_insert_with(|| Local {
            entity: Entity::Block(self.func.block_data.push(Block::default())),
            pending: Some(self.position as u32 - 1),
        });
        match local.entity {
            Entity::Block(block) => Ok(block),
            Entity::Value(_) => fail(token.loc, format!("'{}' is not a block", token.text)),
        }
    }
}
