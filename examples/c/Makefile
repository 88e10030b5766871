PROTOS = rankfeed/v1/board rankfeed/v1/ranking \
	google/protobuf/duration google/protobuf/field_mask google/protobuf/timestamp

around: around.c
	mkdir -p generated
	protoc -I../../proto -I/usr/include --c_out=generated $(PROTOS:=.proto)
	$(CC) -std=c23 -Wall -Wextra -Werror -isystem generated -o $@ around.c $(PROTOS:%=generated/%.pb-c.c) \
		$(shell pkg-config --cflags --libs grpc gpr libprotobuf-c)
