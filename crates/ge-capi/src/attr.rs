//! `GeAttr`.

use ge::{AttrValue, NamedAttrs, Result};
use ge_ir::limits::MAX_NESTING;

use crate::error::invalid;
use crate::pointers::{CArray, CountedArray, Text, required};
use crate::tensor::{GeTensor, data_type};

/// The tags of `GeAttrType`, from here on, are those of arrays.
const FIRST_LIST: i32 = 7;

#[repr(C)]
pub struct GeAttr {
    name: Text,
    tag: i32,
    data: CArray<u8>,
    count: usize,
}

#[repr(C)]
struct Group {
    name: Text,
    attrs: CountedArray<GeAttr>,
}

impl Group {
    fn read(&self, depth: usize) -> Result<NamedAttrs> {
        if depth >= MAX_NESTING {
            return Err(invalid(format!("named attributes may nest {MAX_NESTING} deep at most")));
        }
        let attrs =
            self.attrs.get("attrs")?.iter().map(|attr| Ok((attr.name()?, attr.read(depth + 1)?)));
        let name = self.name.optional("name")?.unwrap_or_default().into();
        Ok(NamedAttrs { name, attrs: attrs.collect::<Result<_>>()? })
    }
}

impl GeAttr {
    pub fn name(&self) -> Result<&str> {
        self.name.get("an attribute's name")
    }

    pub fn value(&self) -> Result<AttrValue> {
        self.read(0)
    }

    /// NULL asks for the default. Where there is none, it may be an empty list.
    pub fn is_left_out(&self, has_default: bool) -> bool {
        self.data.is_null()
            && if self.tag < FIRST_LIST { true } else { has_default && self.count == 0 }
    }

    fn list<T, U>(&self, read: impl Fn(&T) -> Result<U>) -> Result<Vec<U>> {
        self.data.of::<T>().get(self.count, self.name()?)?.iter().map(read).collect()
    }

    fn one<T, U>(&self, read: impl Fn(&T) -> Result<U>) -> Result<U> {
        read(&self.data.of::<T>().get(1, self.name()?)?[0])
    }

    fn read(&self, depth: usize) -> Result<AttrValue> {
        fn copy<T: Copy>(value: &T) -> Result<T> {
            Ok(*value)
        }
        let name = self.name()?;
        let truth = |byte: &u8| Ok(*byte != 0);
        let group = |group: &Group| group.read(depth);
        Ok(match self.tag {
            0 => self.one(copy::<i64>)?.into(),
            1 => self.one(copy::<f32>)?.into(),
            2 => self.one(truth)?.into(),
            3 => data_type(self.one(copy)?)?.into(),
            4 => self.data.as_text().get(name)?.into(),
            5 => self.one(|tensor: &GeTensor| tensor.usable())?.into(),
            6 => self.one(group)?.into(),
            7 => AttrValue::Bytes(self.list(copy::<u8>)?.into()),
            8 => self.list(copy::<i64>)?.into(),
            9 => self.list(copy::<f32>)?.into(),
            10 => self.list(truth)?.into(),
            11 => self.list(|&number| data_type(number))?.into(),
            12 => self.list(|text: &Text| Ok(text.get(name)?.to_owned()))?.into(),
            13 => self.list(|&tensor: &Option<&GeTensor>| required(tensor, name)?.usable())?.into(),
            14 => self.list(group)?.into(),
            15 => self.list(|row: &CountedArray<i64>| Ok(row.get(name)?.to_vec()))?.into(),
            tag => {
                return Err(invalid(format!("the type of `{name}`, {tag}, is not a GeAttrType")));
            }
        })
    }
}
