//! A game with plugins: entities that have methods, handlers for events, a slice of work for each frame, a reload in
//! mid-game, and a plugin that misbehaves without harming the others: `cargo run --example game`.

use tollgate::{
    Call, Callback, Declaration, Engine, Handle, HandleType, HostError, Limits, Price, Progress, Result, Schema, Vm,
};

const HEALER: &str = r#"
let DOSE = 1
struct Patient(entity, visits) {
  fn treat(self) { self.visits += 1; self.entity.heal(DOSE) }
}
let patients = []

on("hit", entity => {
  if !patients.any(patient => patient.entity == entity) { patients.push(Patient(entity, 0)) }
  for patient in patients { try { patient.treat() } catch { print(f"too late, after {patient.visits} visits") } }
})
"#;

/// Its `think` takes many frames, during which its handler still runs.
const PLANNER: &str = r#"
var hits = 0
on("hit", _ => { hits += 1 })
fn think() {
  let best = (0..2_500).max_by(n => n * 7919 % 1009)
  print(f"plan {best} is ready, and {hits} hits came meanwhile")
}
"#;

const ROGUE: &str = "let hoard = []\non('hit', entity => { while true { hoard.push([entity]) } })";

/// The units that each plugin may think for in a frame.
const SLICE: u64 = 10_000;

/// A script holds only this. The entity itself lies in the world, which each call borrows.
struct Entity(usize);

#[derive(Default)]
struct World {
    health: Vec<i64>,
    /// Those that the plugin which is running has just asked for.
    new_handlers: Vec<(String, Callback)>,
}

fn engine() -> Result<Engine> {
    let points = Schema::parse(r#"{"type": "integer", "minimum": 0, "maximum": 10}"#)?;
    let heal = |call: &mut Call, me: Handle<Entity>, points: i64| {
        call.state::<World>().map(|world| world.health[me.0] += points)
    };
    let health = |call: &mut Call, me: Handle<Entity>| call.state::<World>().map(|world| world.health[me.0]);
    let entity = HandleType::new::<Entity>("Entity")
        .field(Declaration::new("health", Price::flat(30)), health)
        .method(Declaration::new("heal", Price::flat(50)).parameter("points", points), heal);
    let on = |call: &mut Call, event: String, handler: Callback| -> std::result::Result<(), HostError> {
        call.state::<World>()?.new_handlers.push((event, handler));
        Ok(())
    };
    Ok(Engine::builder().handle_type(entity).function("on", Price::flat(100), on).build())
}

struct Plugin {
    name: &'static str,
    vm: Vm,
    handlers: Vec<(String, Callback)>,
    is_thinking: bool,
}

impl Plugin {
    fn load(engine: &Engine, name: &'static str, source: &str, world: &mut World) -> Result<Self> {
        let mut vm = Vm::new(&engine.compile(name, source)?, Limits::default().cost(200_000).memory(1 << 20));
        vm.on_print(move |line| {
            print!("  {name} says: {line}");
            Ok(())
        });
        vm.start(&())?;
        let loaded = vm.finish_with::<()>(world);
        let handlers = std::mem::take(&mut world.new_handlers);
        let is_thinking = loaded.map(|_| vm.has_function("think"))?;
        if is_thinking {
            vm.start_call("think", ())?;
        }
        Ok(Self { name, vm, handlers, is_thinking })
    }

    fn reload(&mut self, engine: &Engine, source: &str, world: &mut World) -> Result<()> {
        let mut new = Self::load(engine, self.name, source, world)?;
        new.vm.keep_variables_of(&self.vm)?.iter().for_each(|loss| println!("  {} has not kept {loss}", self.name));
        *self = new;
        Ok(())
    }

    /// Delivers the frame's event, and then lets the plugin think for a while.
    fn play(&mut self, hit: &Handle<Entity>, world: &mut World) -> Result<()> {
        if self.is_thinking {
            self.vm.set_aside()?;
        }
        for (_, handler) in self.handlers.iter().filter(|(event, _)| event == "hit") {
            self.vm.start_invoke(handler, (hit,))?;
            self.vm.finish_with::<()>(world)?;
        }
        if self.is_thinking {
            self.vm.take_up()?;
            self.is_thinking = matches!(self.vm.step_with::<()>(world, SLICE)?, Progress::Paused);
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let (engine, mut world) = (engine()?, World { health: vec![30, 8], ..World::default() });
    let [knight, goblin] = [0, 1].map(|id| Handle::new(Entity(id)));
    let sources = [("healer", HEALER), ("rogue", ROGUE), ("planner", PLANNER)];
    let mut plugins = sources
        .into_iter()
        .map(|(name, source)| Plugin::load(&engine, name, source, &mut world))
        .collect::<Result<Vec<_>>>()?;

    for frame in 0..8 {
        println!("frame {frame}: health {:?}", world.health);
        if frame == 4 {
            let error =
                plugins[0].reload(&engine, &format!("{HEALER}\nassert(false, 'a slip')"), &mut world).unwrap_err();
            println!("  healer stays as it is: {error}");
            plugins[0].reload(&engine, &HEALER.replace("DOSE = 1", "DOSE = 3"), &mut world)?;
        }
        let hit = if frame % 2 == 1 && !goblin.is_stale() { &goblin } else { &knight };
        world.health[hit.0] -= 6;
        if world.health[hit.0] <= 0 {
            hit.revoke();
        }
        plugins.retain_mut(|plugin| {
            plugin.play(hit, &mut world).inspect_err(|error| println!("  {} is put out: {error}", plugin.name)).is_ok()
        });
    }

    println!("at the end: health {:?}", world.health);
    assert!(plugins.iter().map(|plugin| plugin.name).eq(["healer", "planner"]));
    assert_eq!((plugins[1].vm.variable::<u32>("hits")?, plugins[1].is_thinking), (8, false));
    assert_eq!(world.health, [10, -2]);
    Ok(())
}
