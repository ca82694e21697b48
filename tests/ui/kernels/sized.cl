typedef struct { float cells[N]; } Row;
kernel void clear(global Row *row) { row->cells[0] = 0; }
