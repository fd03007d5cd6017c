//! The engines, programs and machines that JavaScript knows by their ids, until it drops them.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

thread_local! {
    static OBJECTS: RefCell<Vec<Option<Rc<dyn Any>>>> = const { RefCell::new(Vec::new()) };
    static FREE_IDS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

pub fn insert(object: impl Any) -> u32 {
    let object: Rc<dyn Any> = Rc::new(object);
    OBJECTS.with_borrow_mut(|objects| {
        let id = FREE_IDS.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
            objects.push(None);
            objects.len() as u32 - 1
        });
        objects[id as usize] = Some(object);
        id
    })
}

pub fn get<T: Any>(id: u32) -> Rc<T> {
    let object = OBJECTS.with_borrow(|objects| objects[id as usize].clone());
    object.and_then(|object| object.downcast().ok()).expect("an id stands for an object of its kind")
}

pub fn remove(id: u32) {
    OBJECTS.with_borrow_mut(|objects| objects[id as usize].take()).expect("an object is dropped once");
    FREE_IDS.with_borrow_mut(|free| free.push(id));
}
