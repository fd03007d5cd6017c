//! What a host does with a script that stays loaded: callbacks, handles, variables, events and reloading.

mod analyses;
mod callbacks;
mod dynamic;
mod handles;
mod reloading;
mod state;

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use tollgate::{
    Call, Callback, Declaration, Engine, EngineBuilder, Handle, HandleType, HostError, Limits, Literal, Price, Schema,
    Vm,
};
use tollgate_vm::heap::Collecting;

/// The ways of collecting that find a value which is not rooted, and a store that is not remembered.
const COLLECTING: [Collecting; 3] = [Collecting::WhenDue, Collecting::Always, Collecting::Often];

struct Entity {
    hp: AtomicI64,
    /// Its count tells how many entities are alive.
    _census: Arc<()>,
}

struct Door;

#[derive(Default)]
struct World {
    census: Arc<()>,
    handlers: Vec<Callback>,
    made: Arc<Mutex<Vec<Handle<Entity>>>>,
}

impl World {
    fn entity(&self, hp: i64) -> Handle<Entity> {
        Handle::new(Entity { hp: hp.into(), _census: Arc::clone(&self.census) })
    }

    fn alive(&self) -> usize {
        Arc::strong_count(&self.census) - 1
    }
}

fn schema(json: &str) -> Schema {
    Schema::parse(json).unwrap()
}

fn game() -> EngineBuilder {
    let points = || schema(r#"{"type": "integer", "minimum": -100, "maximum": 100}"#);
    let hit = Declaration::new("hit", Price::flat(300)).help("Takes points off.").parameter("points", points());
    let hit = hit.optional("by", Schema::handle("Entity")).returns(points());
    let entity = HandleType::new::<Entity>("Entity")
        .field(Declaration::new("hp", Price::flat(70)).returns(points()), |me: Handle<Entity>| me.hp.load(Relaxed))
        .method(hit, |me: Handle<Entity>, points: i64, _: Option<Handle<Entity>>| {
            me.hp.fetch_sub(points, Relaxed) - points
        });
    let door = HandleType::new::<Door>("Door")
        .method(Declaration::new("hit", Price::flat(1)), |_: Handle<Door>, _: i64| "thud");
    let make = Declaration::new("make", Price::flat(50)).returns(Schema::handle("Entity"));
    Engine::builder()
        .handle_type(entity)
        .handle_type(door)
        .define(make, |call: &mut Call, hp: i64| call.state::<World>().map(|world| world.entity(hp)))
        .function("door", Price::flat(1), || Handle::new(Door))
        .function("keep", Price::flat(1), |call: &mut Call, entity: Handle<Entity>| -> Result<(), HostError> {
            call.state::<World>()?.made.lock()?.push(entity);
            Ok(())
        })
        .function("on", Price::flat(1), |call: &mut Call, handler: Callback| {
            call.state::<World>().map(|world| world.handlers.push(handler))
        })
}

fn vm_of(engine: EngineBuilder, source: &str) -> Vm {
    let mut vm = Vm::new(&engine.build().compile("test.toll", source).unwrap(), Limits::default());
    vm.set_state(World::default());
    vm
}

fn loaded_by(engine: EngineBuilder, source: &str) -> Vm {
    let mut vm = vm_of(engine, source);
    vm.load(&()).unwrap();
    vm
}

fn loaded(source: &str) -> Vm {
    loaded_by(game(), source)
}

fn world(vm: &mut Vm) -> &mut World {
    vm.state_mut().unwrap()
}

#[track_caller]
fn call(vm: &mut Vm, function: &str) -> String {
    vm.call::<Literal>(function, ()).unwrap().value.0
}

/// The result in literal form, or the kind and the message of the error.
fn end_of(source: &str) -> String {
    let ended = vm_of(game(), source).run::<Literal>(&());
    ended.map_or_else(|error| format!("{}: {}", error.kind(), error.message()), |outcome| outcome.value.0)
}
