//! The encoding of interfaces.

use clbake_bundle::{Error, PackedInterface, decode_interface, encode_interface};
use clbake_frontend::{Request, Std};
use clbake_interface::{Interface, Type};

const SOURCE: &str = "
        #define A (-1)
        #define B 2ul
        #define C 0.5f
        #define D ((uchar)7)
        #define E 1e300
        typedef enum { LOW = -4, HIGH } Level;
        typedef struct { bool live; half3 h; union { Level level; short grid[2][3]; }; } Cell;
        __attribute__((reqd_work_group_size(8, 4, 2)))
        kernel void a(global const Cell *cells, local void *scratch, double x,
                      write_only image2d_array_t image, sampler_t sampler) {}
        kernel void b(read_only pipe int numbers) {}";

fn interface() -> Interface {
    let request = Request {
        files: vec!["a.cl".into()],
        std: Std::Cl20,
        ..Request::default()
    };
    let reading = clbake_analyzer::read(&request, &mut |_| Ok(Box::new(SOURCE.as_bytes())));
    assert_eq!(reading.errors().count(), 0, "{:?}", reading.diagnostics);
    reading.interface
}

#[test]
fn an_interface_reads_back() {
    let interface = interface();
    assert_eq!((interface.kernels.len(), interface.records.len()), (2, 2));
    assert_eq!(
        PackedInterface::new(&interface).unwrap().unpack(),
        Ok(interface)
    );
}

#[test]
fn comments_are_not_stored() {
    let mut commented = interface();
    commented.kernels[0].doc = "secret".into();
    commented.records[0].doc = "secret".into();
    commented.records[0].fields[0].doc = "secret".into();
    assert_eq!(encode_interface(&commented), encode_interface(&interface()));
}

#[test]
fn a_record_cannot_contain_itself() {
    let mut cyclic = interface();
    cyclic.records[0].fields[0].ty = Type::Record(0);
    assert_eq!(
        decode_interface(&encode_interface(&cyclic)),
        Err(Error::Damaged("the interface in it is not valid"))
    );
}
