//! Identifies the `target_clones` attribute in the source that created a group.
//!
//! One attribute clones every instantiation of a template, and the outlined OpenMP regions of each. Editing the
//! attribute changes all of those groups, so they share one [`AttributeKey`].

use super::UnitAnalysis;
use crate::ir::{GroupId, SourceLocation, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttributeKey<'u> {
    /// Excludes the directory, whose spelling differs between translation units.
    file_name: &'u str,
    line: u32,
    /// A macro can define several functions on one line.
    name: &'u str,
}

impl<'u> UnitAnalysis<'u> {
    pub fn get_attribute_key(&self, group: GroupId) -> AttributeKey<'u> {
        let location = self.get_attribute_location(group);
        let symbol = names::strip_suffixes(&self.unit.groups[group].name);
        AttributeKey {
            file_name: location.get_file_name(),
            line: location.line,
            name: names::get_template_prefix(symbol),
        }
    }

    /// Returns the location of the group, or of its parent function if the group is an outlined region.
    pub(crate) fn get_attribute_location(&self, group_id: GroupId) -> &'u SourceLocation {
        let group = &self.unit.groups[group_id];
        let parent_symbol = names::strip_suffixes(&group.name);
        if parent_symbol != group.name
            && let Some(parent) = self.unit.groups.iter().find(|other| other.name == parent_symbol)
        {
            return &parent.location;
        }
        &group.location
    }
}
