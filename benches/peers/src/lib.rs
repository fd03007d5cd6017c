//! One rule over one order, in four engines. Each is set up as a service would for untrusted scripts: with a limit on
//! work where it has one, and its compiled rule and its instance reused.

pub mod race;

use std::cell::Cell;
use std::hint::black_box;
use std::sync::Arc;

use mlua::LuaSerdeExt;
use serde::Serialize;

#[derive(Serialize)]
pub struct Order {
    id: i64,
    country: String,
    customer: Customer,
    items: Vec<Item>,
}

#[derive(Serialize)]
struct Customer {
    tier: String,
    orders: i64,
}

#[derive(Serialize)]
struct Item {
    sku: String,
    qty: i64,
    cents: i64,
}

/// The order, of three items.
pub fn order() -> Order {
    let item = |sku: &str, qty, cents| Item { sku: sku.to_owned(), qty, cents };
    Order {
        id: 48213,
        country: "DK".to_owned(),
        customer: Customer { tier: "silver".to_owned(), orders: 7 },
        items: vec![item("kettle-steel", 1, 4990), item("mug-blue", 12, 650), item("tea-assam-250g", 2, 875)],
    }
}

/// What every engine must make of the order.
pub const EXPECTED: i64 = 14_540 * 90;

/// What is measured of an engine.
pub trait Peer: Sized {
    const NAME: &str;
    /// An instance that can run the rule, and that shares with `self` all that the engine lets it.
    type Instance;

    fn new(order: &Order) -> Self;
    /// Converts the order through serde and evaluates the rule.
    fn convert_and_evaluate(&mut self, order: &Order) -> i64;
    /// Evaluates the rule on an order that was converted before.
    fn evaluate(&mut self) -> i64;
    fn instance(&self) -> Self::Instance;
    /// Compiles the rule, and drops it.
    fn compile(&self);
}

const TOLLGATE_RULE: &str = r#"var total = 0
for item in input.items {
  total += item.qty * item.cents
}
var percent = 100
if input.customer.tier == "gold" {
  percent = 85
} else if input.customer.tier == "silver" && total >= 10000 {
  percent = 90 }
total * percent"#;

pub struct Tollgate {
    engine: tollgate::Engine,
    vm: tollgate::Vm,
    loaded: tollgate::Vm,
}

impl Peer for Tollgate {
    const NAME: &str = "Tollgate";
    type Instance = tollgate::Vm;

    fn new(order: &Order) -> Self {
        let engine = tollgate::Engine::new();
        let limits = tollgate::Limits::default().cost(50_000);
        let vm = |source: &str| tollgate::Vm::new(&engine.compile("rule", source).unwrap(), limits);
        let (vm, mut loaded) = (vm(TOLLGATE_RULE), vm(&format!("fn rule() {{\n{TOLLGATE_RULE}\n}}")));
        loaded.load(order).unwrap();
        Self { engine, vm, loaded }
    }

    fn convert_and_evaluate(&mut self, order: &Order) -> i64 {
        self.vm.run(order).unwrap().value
    }

    fn evaluate(&mut self) -> i64 {
        self.loaded.call("rule", ()).unwrap().value
    }

    fn instance(&self) -> tollgate::Vm {
        tollgate::Vm::new(self.vm.program(), self.vm.limits())
    }

    fn compile(&self) {
        black_box(self.engine.compile("rule", TOLLGATE_RULE).unwrap());
    }
}

const LUAU_RULE: &str = r#"local input, total = ..., 0
for _, item in input.items do
  total += item.qty * item.cents
end
local percent = 100
if input.customer.tier == "gold" then
  percent = 85
elseif input.customer.tier == "silver" and total >= 10000 then
  percent = 90 end
return total * percent"#;

thread_local! {
    static LUAU_STEPS: Cell<u32> = const { Cell::new(0) };
}

pub struct Luau {
    lua: mlua::Lua,
    rule: mlua::Function,
    converted: mlua::Value,
}

fn limited_luau() -> mlua::Lua {
    let lua = mlua::Lua::new();
    lua.enable_jit(false);
    lua.set_interrupt(|_| match LUAU_STEPS.replace(LUAU_STEPS.get() + 1) {
        ..50_000 => Ok(mlua::VmState::Continue),
        _ => Err(mlua::Error::runtime("too many steps")),
    });
    lua
}

impl Peer for Luau {
    const NAME: &str = "Luau";
    type Instance = mlua::Lua;

    fn new(order: &Order) -> Self {
        let lua = limited_luau();
        Self { rule: lua.load(LUAU_RULE).into_function().unwrap(), converted: lua.to_value(order).unwrap(), lua }
    }

    fn convert_and_evaluate(&mut self, order: &Order) -> i64 {
        LUAU_STEPS.set(0);
        self.rule.call(self.lua.to_value(order).unwrap()).unwrap()
    }

    fn evaluate(&mut self) -> i64 {
        LUAU_STEPS.set(0);
        self.rule.call(&self.converted).unwrap()
    }

    fn instance(&self) -> mlua::Lua {
        limited_luau()
    }

    fn compile(&self) {
        LUAU_STEPS.set(0);
        black_box(self.lua.load(LUAU_RULE).into_function().unwrap());
    }
}

const RHAI_RULE: &str = r#"let total = 0;
for item in input.items {
  total += item.qty * item.cents;
}
let percent = 100;
if input.customer.tier == "gold" {
  percent = 85;
} else if input.customer.tier == "silver" && total >= 10000 {
  percent = 90; }
total * percent"#;

pub struct Rhai {
    engine: rhai::Engine,
    rule: rhai::AST,
    /// Its one variable is the converted order.
    scope: rhai::Scope<'static>,
}

fn limited_rhai() -> rhai::Engine {
    let mut engine = rhai::Engine::new();
    engine.set_max_operations(50_000);
    engine
}

impl Peer for Rhai {
    const NAME: &str = "Rhai";
    type Instance = rhai::Engine;

    fn new(order: &Order) -> Self {
        let (engine, mut scope) = (limited_rhai(), rhai::Scope::new());
        scope.push_dynamic("input", rhai::serde::to_dynamic(order).unwrap());
        Self { rule: engine.compile(RHAI_RULE).unwrap(), engine, scope }
    }

    fn convert_and_evaluate(&mut self, order: &Order) -> i64 {
        self.scope.clear().push_dynamic("input", rhai::serde::to_dynamic(order).unwrap());
        self.evaluate()
    }

    fn evaluate(&mut self) -> i64 {
        self.engine.eval_ast_with_scope(self.scope.rewind(1), &self.rule).unwrap()
    }

    fn instance(&self) -> rhai::Engine {
        limited_rhai()
    }

    fn compile(&self) {
        black_box(self.engine.compile(RHAI_RULE).unwrap());
    }
}

/// CEL has no sum and no variables, so the three items are spelled out and a `map` binds their total.
const CEL_RULE: &str = r#"[
  input.items[0].qty * input.items[0].cents +
  input.items[1].qty * input.items[1].cents +
  input.items[2].qty * input.items[2].cents
].map(total, total * (
  input.customer.tier == "gold" ? 85 :
  input.customer.tier == "silver" && total >= 10000 ? 90 :
  100
))
[0]"#;

pub struct Cel {
    env: Arc<cel::Env>,
    rule: cel::Program,
    context: cel::Context<'static, 'static>,
}

impl Peer for Cel {
    const NAME: &str = "CEL";
    type Instance = cel::Context<'static, 'static>;

    fn new(order: &Order) -> Self {
        let env = Arc::new(cel::Env::stdlib());
        let mut context = cel::Context::with_env(Arc::clone(&env));
        context.add_variable("input", order).unwrap();
        Self { rule: env.compile(CEL_RULE).unwrap(), env, context }
    }

    fn convert_and_evaluate(&mut self, order: &Order) -> i64 {
        self.context.add_variable("input", order).unwrap();
        self.evaluate()
    }

    fn evaluate(&mut self) -> i64 {
        match self.rule.execute(&self.context).unwrap() {
            cel::Value::Int(result) => result,
            other => panic!("the rule gave {other:?}"),
        }
    }

    fn instance(&self) -> Self::Instance {
        cel::Context::with_env(Arc::clone(&self.env))
    }

    fn compile(&self) {
        black_box(self.env.compile(CEL_RULE).unwrap());
    }
}
