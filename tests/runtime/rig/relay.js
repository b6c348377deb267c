// The process of a puppet: it joins its stdio to the test's socket.
import { connect } from "node:net";

const socket = connect(process.argv[2]);
process.stdin.pipe(socket).pipe(process.stdout);
socket.on("error", () => {}).on("close", () => process.stdout.write("", () => process.exit(3)));
