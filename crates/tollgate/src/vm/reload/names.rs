//! What stands for what, between two versions of a script. Only names decide.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tollgate_ir::{Export, FunctionId, GlobalId, HostName, Namespace, StructId};
use tollgate_syntax::{FileId, SourceFile};
use tollgate_vm::Machine;
use tollgate_vm::value::{Tag, Value as Raw};

use super::{Loss, edits};
use crate::{Program, Vm};

/// A script or one of its modules.
pub(super) struct Unit<'a> {
    /// The script has none, so that its file may be renamed.
    pub(super) module: Option<&'a str>,
    pub(super) file: &'a SourceFile,
    names: &'a Namespace,
}

/// Each unit after those that it imports.
fn units(program: &Program) -> Vec<Unit<'_>> {
    let ir = program.ir();
    let unit = |module, file: FileId, names| Unit { module, file: ir.sources.file(file), names };
    let script = unit(None, ir.sources.file_of(ir[program.0.entry].span), &program.0.exports);
    ir.module_namespaces().map(|(name, file, names)| unit(Some(name), file, names)).chain([script]).collect()
}

/// A variable that both versions have.
pub(super) struct Variable {
    pub(super) name: String,
    /// In the old heap.
    pub(super) value: Raw,
    /// In the new program.
    pub(super) slot: GlobalId,
}

/// A struct of the new version.
pub(super) struct Struct {
    pub(super) id: StructId,
    /// For each of its fields, the position of the old one of that name.
    pub(super) fields: Vec<Option<usize>>,
}

/// What the new version has for the declarations of the old, by their old ids.
#[derive(Default)]
pub(super) struct Counterparts {
    functions: FxHashMap<u32, FunctionId>,
    hosts: FxHashMap<usize, u32>,
    pub(super) structs: FxHashMap<u32, Struct>,
    /// For each of the host's types, whether the new engine has it.
    pub(super) has_handle_kind: Vec<bool>,
}

pub(super) struct Pairing {
    pub(super) variables: Vec<Variable>,
    pub(super) counterparts: Counterparts,
    pub(super) losses: Vec<Loss>,
    /// The old values of the variables that start anew.
    pub(super) outdated: Vec<Raw>,
    /// The globals of the new version's variables, in the order in which they get their values.
    pub(super) in_order: Vec<GlobalId>,
}

impl Pairing {
    pub(super) fn of(old: &Vm, new: &Vm) -> Self {
        let (old_units, new_units) = (units(&old.program), units(&new.program));
        let (edits::Declared { in_order, edited }, nothing) =
            (edits::compare(&old_units, &new_units), Namespace::new());
        let new_names: BTreeMap<_, _> = new_units.iter().map(|unit| (unit.module, unit.names)).collect();
        let global = |(module, name): (_, &str)| match new_names[&module].get(name) {
            Some(&Export::Global { id, .. }) => Some(id),
            _ => None,
        };
        let mut this = Self {
            variables: Vec::new(),
            counterparts: Counterparts::of_hosts(old, new),
            losses: Vec::new(),
            outdated: Vec::new(),
            in_order: in_order.into_iter().filter_map(global).collect(),
        };
        for unit in &old_units {
            let new_names = new_names.get(&unit.module).copied().unwrap_or(&nothing);
            for (name, &export) in unit.names {
                let Some(value) = old.machine.export(export) else { continue };
                let successor = new_names.get(name).copied();
                let is_variable = matches!(export, Export::Global { mutable: true, .. });
                if value.is_function() && !is_variable && captures(old, value) == 0 {
                    let successor = successor.and_then(|export| new.machine.export(export));
                    this.counterparts.pair(name, value, successor, old, new);
                    continue;
                }
                let was_lazy = matches!(export, Export::Global { lazy: true, .. });
                let full_name = unit.module.map_or(name.to_string(), |module| format!("{module}:{name}"));
                let reason = match successor {
                    _ if was_lazy && old.machine.runtime.heap.forced(value).is_none() => continue,
                    Some(Export::Global { mutable: false, .. }) if edited.contains(&(unit.module, &**name)) => {
                        "its declaration has changed, so it starts anew"
                    }
                    Some(Export::Global { id, lazy, .. }) if lazy == was_lazy => {
                        this.variables.push(Variable { name: full_name, value, slot: id });
                        continue;
                    }
                    Some(_) => "its declaration has changed, so it starts anew",
                    None => "the new version keeps no such variable",
                };
                this.outdated.push(value);
                this.losses.push(Loss { name: full_name, reason: reason.to_owned() });
            }
        }
        this.counterparts.pair_other_structs(old, new);
        this
    }
}

fn captures(vm: &Vm, function: Raw) -> u32 {
    if function.tag == Tag::Closure { vm.program.ir()[FunctionId(function.high())].captures } else { 0 }
}

impl Counterparts {
    fn of_hosts(old: &Vm, new: &Vm) -> Self {
        let (old, new) = (&old.program.0.engine.0, &new.program.0.engine.0);
        let hosts = old.names.iter().filter_map(|(name, &item)| match (item, new.names.get(name)) {
            (HostName::Function(old), Some(HostName::Function(new))) => Some((old.index(), new.0)),
            _ => None,
        });
        let has_handle_kind = old
            .handle_kinds
            .iter()
            .map(|kind| new.handle_kinds.iter().any(|new| new.id == kind.id && new.label() == kind.label()));
        Self { hosts: hosts.collect(), has_handle_kind: has_handle_kind.collect(), ..Self::default() }
    }

    /// Notes what a top-level function or struct has become. Another name for one, as in `let start = idle`, does not count.
    fn pair(&mut self, name: &str, value: Raw, successor: Option<Raw>, old: &Vm, new: &Vm) {
        let ir = old.program.ir();
        match successor.filter(|successor| successor.tag == value.tag) {
            Some(successor) if value.tag == Tag::Closure && captures(new, successor) == 0 => {
                let own = &*ir[ir[FunctionId(value.high())].name];
                if own == name || own.starts_with('<') {
                    self.functions.insert(value.high(), FunctionId(successor.high()));
                }
            }
            Some(successor) if value.tag == Tag::Constructor && *ir[ir.structs[value.low()].name] == *name => {
                self.pair_structs(StructId(value.low() as u32), StructId(successor.low() as u32), old, new);
            }
            _ => {}
        }
    }

    fn pair_structs(&mut self, id: StructId, successor: StructId, old: &Vm, new: &Vm) {
        let (old, new) = (old.program.ir(), new.program.ir());
        let positions: BTreeMap<_, _> = old[id].fields.iter().map(|&name| &old[name]).zip(0..).collect();
        let fields = new[successor].fields.iter().map(|&name| positions.get(&new[name]).copied()).collect();
        self.structs.insert(id.0, Struct { id: successor, fields });
    }

    /// Pairs each struct that is left, such as one within a function, with the only one that has its name.
    fn pair_other_structs(&mut self, old: &Vm, new: &Vm) {
        let (old_ir, new_ir, mut named) = (old.program.ir(), new.program.ir(), BTreeMap::new());
        for (id, declared) in (0..).map(StructId).zip(&new_ir.structs) {
            named.entry(&new_ir[declared.name]).and_modify(|only| *only = None).or_insert(Some(id));
        }
        for (id, declared) in (0..).map(StructId).zip(&old_ir.structs) {
            if let Some(&Some(successor)) =
                named.get(&old_ir[declared.name]).filter(|_| !self.structs.contains_key(&id.0))
            {
                self.pair_structs(id, successor, old, new);
            }
        }
    }

    /// What a function of the old version is in the new.
    pub(super) fn function(&self, value: Raw) -> Option<Raw> {
        match value.tag {
            Tag::Closure => self.functions.get(&value.high()).copied().map(Machine::function),
            Tag::Constructor => Some(Raw { bits: self.structs.get(&(value.low() as u32))?.id.0.into(), ..value }),
            Tag::Host => Some(Raw { bits: (*self.hosts.get(&value.low())?).into(), ..value }),
            _ => Some(value),
        }
    }

    /// The fields that the kept instances of an old struct have lost or gained.
    pub(super) fn changes_to(&self, id: u32, old: &Vm, new: &Vm) -> Vec<Loss> {
        let (old, new, successor) = (old.program.ir(), new.program.ir(), &self.structs[&id]);
        let loss = |field: &str, reason: &str| Loss {
            name: format!("{}.{field}", old[old[StructId(id)].name]),
            reason: reason.into(),
        };
        let mut is_kept = vec![false; old[StructId(id)].fields.len()];
        successor.fields.iter().flatten().for_each(|&at| is_kept[at] = true);
        let gone = old[StructId(id)].fields.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept);
        let added = new[successor.id].fields.iter().zip(&successor.fields).filter(|(_, old)| old.is_none());
        (gone.map(|(&name, _)| loss(&old[name], "the new version has no such field")))
            .chain(
                added.map(|(&name, _)| loss(&new[name], "the field is new, and is null in the structs that were kept")),
            )
            .collect()
    }
}
