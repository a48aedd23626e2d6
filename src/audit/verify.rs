//! Whether the log's entries agree with each other, and with the receipts that name them.

use std::io;
use std::path::Path;

use memchr::memmem;
use serde::Serialize;

use super::entry::{Entry, Event, Head};
use super::log::{self, LINE_START, Link};
use crate::project::relative_to;

#[derive(Debug, Default, Serialize)]
pub struct Consistency {
    /// How many entries hold, up to the first that does not.
    pub entries: u64,
    pub head: Option<Head>,
    /// Entries up to this number were pruned.
    pub pruned: u64,
    /// Lines that a writer never finished. The chain passes them by.
    pub torn: Vec<String>,
    pub broken: Option<Break>,
}

#[derive(Debug, Serialize)]
pub struct Break {
    pub entry: u64,
    /// A file and a line, or the receipt that the log no longer agrees with.
    pub place: String,
    pub reason: String,
}

impl Consistency {
    pub fn summary(&self) -> String {
        let pruned = if self.pruned > 0 { format!(", after {} that were pruned", self.pruned) } else { String::new() };
        match (&self.broken, &self.head) {
            (Some(Break { entry, place, reason }), _) => format!("broken at entry {entry} ({place}): {reason}"),
            (None, Some(Head { seq, hash })) => {
                let noun = if self.entries == 1 { "entry" } else { "entries" };
                format!("consistent: {} {noun}{pruned}; head {seq}:{hash}", self.entries)
            }
            (None, None) => "empty: there is nothing to check".to_owned(),
        }
    }
}

/// `anchors` are heads that were noted elsewhere, each with its source: they expose a tail that was cut or rewritten.
pub fn verify(root: &Path, anchors: &[(String, Head)]) -> io::Result<Consistency> {
    let mut found = Consistency::default();
    let (mut first_place, mut pruned_through) = (String::new(), 0);
    let pinned: rustc_hash::FxHashMap<u64, _> = anchors.iter().map(|anchor| (anchor.1.seq, anchor)).collect();
    for part in log::parts(root)? {
        let name = relative_to(root, &part.path).unwrap_or_default();
        for (index, line) in part.read()?.split(|byte| *byte == b'\n').enumerate().filter(|(_, line)| !line.is_empty())
        {
            let place = || format!("{name}:{}", index + 1);
            let due = found.head.as_ref().map_or(1, |head| head.seq.saturating_add(1));
            let link = Link::of(line);
            if link.is_none() && is_torn(line) {
                found.torn.push(place());
                continue;
            }
            let fault = match (&link, &found.head) {
                (None, _) => Some("it is not an entry of the log".to_owned()),
                (Some(link), _) if !link.is_intact() => Some("it was edited: its hash does not match".to_owned()),
                (Some(link), Some(_)) if link.seq != due => {
                    Some(format!("entry {} stands in its place: entries were dropped or reordered", link.seq))
                }
                (Some(link), Some(head)) if link.prev != head.hash => {
                    Some("it does not follow the entry before it, so one of them was rewritten".to_owned())
                }
                (Some(link), _) => (pinned.get(&link.seq).filter(|(_, head)| head.hash != link.hash))
                    .map(|(source, _)| format!("it is not the entry that {source} names: the log was rewritten")),
            };
            let Some(link) = link.filter(|_| fault.is_none()) else {
                // An entry from before the first one shows that the first is out of place, and that nothing was pruned.
                let is_first_misplaced =
                    Link::of(line).is_some_and(|link| link.is_intact() && link.seq <= found.pruned);
                let (entry, place) = if is_first_misplaced { (found.pruned, first_place) } else { (due, place()) };
                let reason = if is_first_misplaced { Some("entries were reordered".to_owned()) } else { fault };
                found.broken = reason.map(|reason| Break { entry, place, reason });
                return Ok(found);
            };
            if found.head.is_none() {
                (found.pruned, first_place) = (link.seq.saturating_sub(1), place());
            }
            if memmem::find(line, b",\"event\":\"prune\"").is_some()
                && let Ok(Entry { event: Event::Prune { through }, .. }) = serde_json::from_slice(line)
            {
                pruned_through = pruned_through.max(through.seq);
            }
            found.entries += 1;
            found.head = Some(link.head());
        }
    }
    let last = found.head.as_ref().map_or(0, |head| head.seq);
    if found.pruned > pruned_through {
        let reason = format!("the log starts at entry {}, and no pruning accounts for that", found.pruned + 1);
        found.broken = Some(Break { entry: pruned_through + 1, place: first_place, reason });
    } else if let Some((source, head)) = anchors.iter().find(|(_, head)| head.seq > last) {
        let reason = format!("the log ends at entry {last}, but it once reached entry {}", head.seq);
        found.broken = Some(Break { entry: last + 1, place: source.clone(), reason });
    }
    Ok(found)
}

/// The start of an entry, without its end.
fn is_torn(line: &[u8]) -> bool {
    (line.starts_with(LINE_START) || LINE_START.starts_with(line))
        && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err()
}
