//! A map whose keys are small indices.

/// A value for each index; the default until it is set.
#[derive(Default)]
pub struct Table<T>(Vec<T>);

impl<T: Copy + Default> Table<T> {
    pub fn get(&self, index: usize) -> T {
        if index < self.0.len() {
            self.0[index]
        } else {
            T::default()
        }
    }

    pub fn set(&mut self, index: usize, value: T) {
        while self.0.len() <= index {
            self.0.push(T::default());
        }
        self.0[index] = value;
    }
}
