import { bundle } from "./build/bundle";
import { emitDeclarations } from "./build/declarations";
import { writeLicences } from "./build/licences";
import { buildNative } from "./build/native";

buildNative();
void bundle().then(writeLicences).then(emitDeclarations);
