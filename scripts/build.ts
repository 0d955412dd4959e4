import { bundle } from "./build/bundle";
import { buildNative } from "./build/native";

buildNative();
void bundle();
