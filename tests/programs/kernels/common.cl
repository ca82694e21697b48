ACC clamped(ACC x) { return MAX(x, LOW); }
