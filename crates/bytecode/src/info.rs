//! What the cold paths need to know of an instruction, and the narrower rows in which a program keeps it.
//!
//! A source may have an instruction for each of its bytes, so these rows decide how large a program is.

use tollgate_ir::{FunctionId, Point, Span};

use crate::operands::RegionId;
use crate::{Address, Op, Program, SiteId};

/// What the cold paths need to know of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    /// The construct that it does the work of.
    pub span: Span,
    /// Its function; `None` in the stubs.
    pub function: Option<FunctionId>,
    /// The [`Op::Catch`] that its errors go to.
    pub handler: Option<Address>,
    /// Its site.
    pub site: Option<SiteId>,
    /// No register from this one up is needed.
    pub extent: u32,
}

/// What the instructions of one function share from one edge of a `try` to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Region {
    pub(crate) function: Option<FunctionId>,
    pub(crate) handler: Option<Address>,
}

/// What is kept beside each instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) span: Span,
    /// Where it is among its function's lives. The default, before them all, says that any cell may be needed.
    pub(crate) point: Point,
    /// One past its last entry in the program's table of parts.
    pub(crate) parts_end: u32,
    pub(crate) region: RegionId,
    /// [`NO_SITE`](Self::NO_SITE) if it has none.
    pub(crate) site: SiteId,
    /// The registers from this one up are its scratch space, and have no lives.
    pub(crate) first_scratch: u8,
    pub(crate) extent: u8,
}

const _: () = assert!(size_of::<Row>() == 24);

impl Row {
    /// No site has this id, since the stubs have none and no other instruction has more than one.
    const NO_SITE: SiteId = SiteId::new(SiteId::MOST as usize - 1);

    /// That of an instruction that needs no register, pays nothing and has no site.
    pub(crate) fn new(span: Span, region: RegionId) -> Self {
        Self { span, point: Point::default(), parts_end: 0, region, site: Self::NO_SITE, first_scratch: 0, extent: 0 }
    }
}

impl Program {
    /// What is known of an instruction.
    #[inline(always)]
    pub fn info(&self, address: usize) -> Info {
        let Row { span, region, site, extent, .. } = self.rows[address];
        let Region { function, handler } = self.regions[region.index()];
        // Until a frame is widened it has only its inputs, which may be more than a row can count.
        let is_narrow = |_: &_| matches!(self.instructions.get(address).map(|next| next.op), Some(Op::Widen { .. }));
        let inputs = function.filter(is_narrow).and_then(|id| self.ir.functions.get(id.index()));
        let extent = inputs.map_or(extent.into(), |function| function.inputs() as u32);
        Info { span, function, handler, site: (site != Row::NO_SITE).then_some(site), extent }
    }
}
