"""GE's serialized IR for Google's protobuf library, written out apart from the Rust messages."""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Fields are `number name type`. `*` means repeated, and `?` a member of the message's one-of.
MESSAGES = {
    "ModelDef": "1 name string; 2 version uint32; 3 custom_version string; 7 graph GraphDef*;"
    "11 attr map",
    "GraphDef": "1 name string; 4 input string*; 5 output string*; 6 op OpDef*; 11 attr map",
    "OpDef": "1 name string; 2 type string; 5 input string*; 10 attr map; 20 has_out_attr bool;"
    "21 id int64; 22 stream_id int64; 23 input_name string*; 24 src_name string*;"
    "25 src_index int64*; 26 dst_name string*; 27 dst_index int64*; 28 input_i int64*;"
    "29 output_i int64*; 30 workspace int64*; 31 workspace_bytes int64*; 32 is_input_const bool*;"
    "33 input_desc TensorDescriptor*; 34 output_desc TensorDescriptor*; 35 subgraph_name string*",
    "TensorDescriptor": "1 name string; 2 dtype DataType; 3 shape ShapeDef; 4 layout string;"
    "5 attr map; 9 has_out_attr bool; 10 size int64; 11 weight_size int64; 12 reuse_input bool;"
    "13 output_tensor bool; 14 device_type string; 15 input_tensor bool; 16 real_dim_cnt int64;"
    "17 reuse_input_index int64; 18 data_offset int64; 19 cmps_size int64; 20 cmps_tab string;"
    "21 cmps_tab_offset int64",
    "ShapeDef": "1 dim int64*",
    "TensorDef": "1 desc TensorDescriptor; 2 data bytes",
    "NamedAttrs": "1 name string; 2 attr map",
    "ListInt": "1 list_i int64*",
    "ListListInt": "1 list_list_i ListInt*",
    "ListFloat": "1 list_f float*",
    "ListListFloat": "1 list_list_f ListFloat*",
    "AttrDef": "1 list ListValue?; 2 s bytes?; 3 i int64?; 4 f float?; 5 b bool?; 7 bt bytes?;"
    "10 func NamedAttrs?; 11 td TensorDescriptor?; 12 t TensorDef?; 13 g GraphDef?;"
    "14 list_list_int ListListInt?; 15 dt int64?; 16 list_list_float ListListFloat?;"
    "17 expression bytes?",
    "ListValue": "2 s bytes*; 3 i int64*; 4 f float*; 5 b bool*; 7 bt bytes*;"
    "8 td TensorDescriptor*; 9 t TensorDef*; 10 g GraphDef*; 11 na NamedAttrs*; 12 dt int64*;"
    "20 val_type ListType",
}
ENUMS = {
    "DataType": (
        "DT_",
        "UNDEFINED FLOAT FLOAT16 INT8 UINT8 INT16 UINT16 INT32 INT64 UINT32 UINT64 BOOL DOUBLE",
    ),
    "ListType": (
        "VT_LIST_",
        "NONE STRING INT FLOAT BOOL BYTES TENSOR_DESC TENSOR GRAPH NAMED_ATTRS DATA_TYPE",
    ),
}
Field = descriptor_pb2.FieldDescriptorProto


def _add_fields(message, fields):
    for number, name, kind in map(str.split, fields.split(";")):
        if kind == "map":
            entry = message.nested_type.add(name="AttrEntry")
            entry.options.map_entry = True
            _add_fields(entry, "1 key string; 2 value AttrDef")
            kind = f"{message.name}.AttrEntry*"
        label = Field.LABEL_REPEATED if kind.endswith("*") else Field.LABEL_OPTIONAL
        field = message.field.add(name=name, number=int(number), label=label)
        if kind.endswith("?"):
            field.oneof_index = 0
        kind = kind.rstrip("*?")
        if kind.islower():
            field.type = getattr(Field, f"TYPE_{kind.upper()}")
        else:
            field.type = Field.TYPE_ENUM if kind in ENUMS else Field.TYPE_MESSAGE
            field.type_name = f".ge.proto.{kind}"


def _model_class():
    file = descriptor_pb2.FileDescriptorProto(name="ir.proto", package="ge.proto", syntax="proto3")
    for name, (prefix, values) in ENUMS.items():
        enum = file.enum_type.add(name=name)
        for number, value in enumerate(values.split()):
            enum.value.add(name=prefix + value, number=number)
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        if "?" in fields:
            message.oneof_decl.add(name="value")
        _add_fields(message, fields)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("ge.proto.ModelDef"))


ModelDef = _model_class()
