//! Times the two ways across the boundary of a plugin, beside Luau: a script's call of a method of the host's, and the
//! host's call of a script's callback. Tollgate has its meter on, and Luau an interrupt that counts.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use mlua::{UserData, UserDataFields, UserDataMethods};
use tollgate::{Callback, Declaration, Engine, Handle, HandleType, Limits, Price, Vm};

const ROUNDS: usize = 300;
const CALLS: i64 = 10_000;

struct Entity(AtomicI64);

impl Entity {
    fn hit(&self, points: i64) -> i64 {
        self.0.store(self.0.load(Relaxed) - points, Relaxed);
        points
    }
}

impl UserData for Entity {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("level", |_, _| Ok(1));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("hit", |_, me, points: i64| Ok(me.hit(points)));
    }
}

const TOLLGATE: &str = "
let entity = input
var count = 0
[n => { var sum = 0; for _ in 0..n { sum += entity.hit(1) }; sum },
 n => { var sum = 0; for _ in 0..n { sum += entity.level }; sum },
 n => { count += n; n }]";

const LUAU: &str = "
local entity, count = ..., 0
return function(n) local sum = 0; for _ = 1, n do sum += entity:hit(1) end; return sum end,
  function(n) local sum = 0; for _ = 1, n do sum += entity.level end; return sum end,
  function(n) count += n; return n end";

/// Nanoseconds for each of the calls that a task makes, which must give their count.
fn time(task: usize, mut call: impl FnMut(i64) -> i64) -> f64 {
    let started = Instant::now();
    assert_eq!(if task == 2 { (0..CALLS).map(|_| call(black_box(1))).sum() } else { call(CALLS) }, CALLS);
    started.elapsed().as_secs_f64() * 1e9 / CALLS as f64
}

fn main() {
    let entity = HandleType::new::<Entity>("Entity")
        .field(Declaration::new("level", Price::flat(20)), |_: Handle<Entity>| 1)
        .method(Declaration::new("hit", Price::flat(20)), |me: Handle<Entity>, points: i64| me.hit(points));
    let program = Engine::builder().handle_type(entity).build().compile("plugin", TOLLGATE).unwrap();
    let mut vm = Vm::new(&program, Limits::default());
    let ours: [Callback; 3] = vm.run(&Handle::new(Entity(0.into()))).unwrap().value;

    let (lua, steps) = (mlua::Lua::new(), Cell::new(0_u64));
    lua.enable_jit(false);
    lua.set_interrupt(move |_| {
        steps.set(steps.get() + 1);
        Ok(mlua::VmState::Continue)
    });
    let theirs: [mlua::Function; 3] = lua.load(LUAU).call::<(_, _, _)>(Entity(0.into())).unwrap().into();

    println!("| ns | Tollgate | Luau | ratio to Luau |\n|---|--:|--:|--:|");
    for (task, name) in ["call a host's method", "read a host's field", "call a callback"].into_iter().enumerate() {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            best[0] = best[0].min(time(task, |n| vm.invoke(&ours[task], (n,)).unwrap().value));
            best[1] = best[1].min(time(task, |n| theirs[task].call(n).unwrap()));
        }
        println!("| {name} | {:.1} | {:.1} | {:.2} |", best[0], best[1], best[0] / best[1]);
    }
}
