//! The worker: takes a [`Job`] from the page, and answers with [`Reply`] messages, all in postcard.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use wavebolt_engine::{Job, Reply, Session};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

fn main() {
    // A panic leaves the instance unusable. The page replaces the worker when it hears of one.
    std::panic::set_hook(Box::new(|panic| send(&Reply::Panicked(panic.to_string()))));
    let mut session = Session::default();
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let job: Job = postcard::from_bytes(&Uint8Array::new(&event.data()).to_vec()).expect("the page sends a job");
        send(&match &job.query {
            Some(query) => Reply::Detail(session.detail(&job.request, query, || send(&Reply::Working(None)))),
            None => Reply::Done(session.compare(&job.request, &job.skipped, |pane| send(&Reply::Working(pane)))),
        });
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    send(&Reply::Ready);
}

fn send(reply: &Reply) {
    let bytes = Uint8Array::from(&postcard::to_stdvec(reply).expect("plain data always serializes")[..]);
    scope().post_message_with_transfer(&bytes, &Array::of1(&bytes.buffer())).expect("bytes can always be posted");
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
