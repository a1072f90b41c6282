//! Shrinks an image load's `dmask` to the channels that are read.

use wavebolt_mir::{Flags as RowFlags, Opcode, SubReg, Unit};

use crate::graph::*;

pub(super) fn shrink_image_results<'g>(graph: &'g Graph<'g>) {
    let shrinks = |machine: &Machine| {
        let has_channels = !machine.opcode.is(RowFlags::STORE | RowFlags::GATHER | RowFlags::BVH);
        machine.opcode.unit() == Unit::Image && has_channels && !machine.fields.d16
    };
    let images = graph.nodes_where(|node| node.machine().is_some_and(shrinks) && node.vt() != CHAIN);
    if images.is_empty() {
        return;
    }
    for node in images {
        graph.work_on(node);
        shrink(node);
    }
    graph.collect_all();
}

fn shrink(node: Value) -> Option<()> {
    let (graph, fields) = (node.graph(), node.machine()?.fields);
    let channels: Vec<u8> = (0..4).map(|bit| 1 << bit).filter(|bit| fields.dmask & bit != 0).collect();
    let has_status = fields.tfe || fields.lwe;
    // The reader of each dword of the result. The status follows the channels.
    let mut readers = [None; 5];
    for user in node.users() {
        let part = user.machine().filter(|it| it.opcode == Opcode::COPY && it.part.bits() == 32)?.part;
        *readers.get_mut(part.offset() as usize / 2)? = Some(user);
    }
    let read: u8 = channels.iter().zip(readers).filter_map(|(channel, reader)| reader.map(|_| channel)).sum();
    // The hardware needs at least one channel, even if only the status is wanted.
    let dmask = if read == 0 { (has_status && channels.len() > 1).then_some(1)? } else { read };
    let count = dmask.count_ones() + u32::from(has_status);
    let types = [node.vt().times(count)];
    let shrunk = (dmask != fields.dmask).then(|| node.rebuild())??.fields(|fields| fields.dmask = dmask).values(&types);
    for (reader, lane) in readers.into_iter().flatten().zip(u32::from(read == 0)..) {
        let part = if count == 1 { SubReg::NONE } else { SubReg::dwords(lane, 1) };
        graph.replace(reader, graph.at(reader, || shrunk.part(part, reader.vt())));
    }
    node.has_chain().then(|| graph.replace(node.chain(), shrunk.chain()))
}
