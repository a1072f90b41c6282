//! Remembers the answers to a question about instructions, until the function changes.

use std::marker::PhantomData;
use std::sync::Mutex;

use crate::prelude::*;

/// The type of the function that gives the answers tells one question from another.
struct Answers<T, Question>(Mutex<FxHashMap<InstId, T>>, PhantomData<fn(Question)>);

/// `ask` must not come back here with the same question.
pub fn remembered<T: Copy + Send + 'static, Question>(f: &Function, inst: InstId, ask: Question) -> T
where
    Question: Fn(&Function, InstId) -> T + 'static,
{
    let answers = f.body_analysis(|| Answers::<T, Question>(Mutex::default(), PhantomData));
    answers.0.lock().map_or_else(|_| ask(f, inst), |mut known| *known.entry(inst).or_insert_with(|| ask(f, inst)))
}
