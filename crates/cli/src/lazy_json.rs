//! JSON that is made as it is written. A `serde_json::Value` takes most of a kilobyte for each object, and a report may
//! have an object for every two bytes of a script.

use serde::{Serialize, Serializer};

/// The array of an iterator's items.
pub struct List<Items>(pub Items);

impl<Items: Iterator<Item: Serialize> + Clone> Serialize for List<Items> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}
