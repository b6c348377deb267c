// Generated from schema/ by `npm run generate`. Do not edit.
const v=d,u={description:"The second line. The session's frames follow it.",type:"object",properties:{type:{const:"session"},firstSequence:{description:"The sequence of the first frame that follows.",
$ref:"#/$defs/Count"},nextSequence:{description:"One more than the sequence of the last frame that follows.",$ref:"#/$defs/Count"},session:{description:"The session's state at rest, without its queue,\
 permission rules, launch arguments and MCP servers.",type:"object",properties:{sessionId:{type:"string",minLength:1},createdAt:{$ref:"#/$defs/Count"},engine:{type:"string"},cwd:{type:"string"},title:{
type:"string"},labels:{type:"object",additionalProperties:{type:"string"}},parentSessionId:{type:["string","null"]},continues:{type:["string","null"]},continuedBy:{type:["string","null"]},base:{description:"\
The sequence of the last request that replayed the whole history.",anyOf:[{$ref:"#/$defs/Count"},{type:"null"}]},state:{enum:["idle","requires_action","done"]},interruption:{type:["string","null"]},version:{
$ref:"#/$defs/Count"},since:{$ref:"#/$defs/Count"},reusableDraft:{type:"boolean"},executionId:{type:["string","null"]},executionRole:{type:["string","null"]},turnsEnded:{$ref:"#/$defs/Count"},versionAtTurnEnd:{
$ref:"#/$defs/Count"},lastStopReason:{type:["string","null"]},totals:{type:"object",properties:{tokens:{type:["number","null"]},cost:{type:["number","null"]},costCarried:{type:["number","null"]},costReported:{
type:["number","null"]},currency:{type:["string","null"]},contextUsed:{type:["number","null"]},contextSize:{type:["number","null"]},activeMs:{type:"number"},activeSince:{type:["number","null"]}},required:[
"tokens","cost","costCarried","costReported","currency","contextUsed","contextSize","activeMs","activeSince"]},metrics:{type:"object",properties:{turnsStarted:{$ref:"#/$defs/Count"},turnsCompleted:{$ref:"\
#/$defs/Count"},toolCallsStarted:{$ref:"#/$defs/Count"},toolCallsFinished:{$ref:"#/$defs/Count"},errors:{$ref:"#/$defs/Count"}},required:["turnsStarted","turnsCompleted","toolCallsStarted","toolCallsF\
inished","errors"]}},required:["sessionId","createdAt","engine","cwd","title","labels","parentSessionId","continues","continuedBy","base","state","interruption","version","since","reusableDraft","exec\
utionId","executionRole","turnsEnded","versionAtTurnEnd","lastStopReason","totals","metrics"]},endedOnBudget:{description:"`true` if its last turn was cancelled for a budget."},offers:{description:"Th\
e commands, config options and modes that the agent last offered.",type:"object",properties:{commands:{type:"array"},configOptions:{type:"array"},modes:{type:["object","null"]},models:{description:"Of\
 an agent that offers models by `session/set_model`."}},required:["commands","configOptions","modes"]},agent:{description:"The agent that the session was last opened on.",type:["object","null"],properties:{
agentId:{type:"string"},abilities:{type:["object","null"]},hadLaunch:{description:"If true, recovering takes launch settings that the export leaves out."},hadMcpServers:{description:"If true, recoveri\
ng takes MCP servers that the export leaves out."}},required:["agentId","abilities"]},check:{$ref:"#/$defs/Check"},isTitleFromHost:{description:"`true` if a host set its title, which the agent's then \
does not replace."}},required:["type","firstSequence","nextSequence","session","offers","agent","check"]},x={description:"A sequence, a counter or a time in milliseconds since 1970. The journal stores\
 these in six bytes.",type:"integer",minimum:0,exclusiveMaximum:0xffffffffffff},N={description:"The CRC-32 of this line without `check`, as `JSON.stringify` writes it once the keys of every object are\
 sorted, continued from the previous line's `check` (0 before the header).",type:"integer",minimum:0,maximum:4294967295};function d(a,{instancePath:n="",parentData:y,parentDataProperty:h,rootData:g=a,
dynamicAnchors:b={}}={}){let e=null,i=0;const m=d.evaluated;if(m.dynamicProps&&(m.props=void 0),m.dynamicItems&&(m.items=void 0),a&&typeof a=="object"&&!Array.isArray(a)){if(a.type===void 0){const r={
instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"type"},message:"must have required property 'type'"};e===null?e=[r]:e.push(r),i++}if(a.firstSequence===void 0){const r={
instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"firstSequence"},message:"must have required property 'firstSequence'"};e===null?e=[r]:e.push(r),i++}if(a.nextSequence===
void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"nextSequence"},message:"must have required property 'nextSequence'"};e===null?e=[r]:e.push(r),i++}if(a.
session===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"session"},message:"must have required property 'session'"};e===null?e=[r]:e.push(r),i++}if(a.
offers===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"offers"},message:"must have required property 'offers'"};e===null?e=[r]:e.push(r),i++}if(a.
agent===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"agent"},message:"must have required property 'agent'"};e===null?e=[r]:e.push(r),i++}if(a.check===
void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"check"},message:"must have required property 'check'"};e===null?e=[r]:e.push(r),i++}if(a.type!==void 0&&
a.type!=="session"){const r={instancePath:n+"/type",schemaPath:"#/properties/type/const",keyword:"const",params:{allowedValue:"session"},message:"must be equal to constant"};e===null?e=[r]:e.push(r),i++}
if(a.firstSequence!==void 0){let r=a.firstSequence;if(!(typeof r=="number"&&!(r%1)&&!isNaN(r))){const s={instancePath:n+"/firstSequence",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"in\
teger"},message:"must be integer"};e===null?e=[s]:e.push(s),i++}if(typeof r=="number"){if(r<0||isNaN(r)){const s={instancePath:n+"/firstSequence",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{
comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[s]:e.push(s),i++}if(r>=0xffffffffffff||isNaN(r)){const s={instancePath:n+"/firstSequence",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"\
exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[s]:e.push(s),i++}}}if(a.nextSequence!==void 0){let r=a.nextSequence;if(!(typeof r=="numb\
er"&&!(r%1)&&!isNaN(r))){const s={instancePath:n+"/nextSequence",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[s]:e.push(s),i++}if(typeof r==
"number"){if(r<0||isNaN(r)){const s={instancePath:n+"/nextSequence",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[s]:e.push(
s),i++}if(r>=0xffffffffffff||isNaN(r)){const s={instancePath:n+"/nextSequence",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"\
must be < 281474976710655"};e===null?e=[s]:e.push(s),i++}}}if(a.session!==void 0){let r=a.session;if(r&&typeof r=="object"&&!Array.isArray(r)){if(r.sessionId===void 0){const s={instancePath:n+"/sessio\
n",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"sessionId"},message:"must have required property 'sessionId'"};e===null?e=[s]:e.push(s),i++}if(r.createdAt===void 0){
const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"createdAt"},message:"must have required property 'createdAt'"};e===null?e=[s]:
e.push(s),i++}if(r.engine===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"engine"},message:"must have required prope\
rty 'engine'"};e===null?e=[s]:e.push(s),i++}if(r.cwd===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"cwd"},message:"\
must have required property 'cwd'"};e===null?e=[s]:e.push(s),i++}if(r.title===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"\
title"},message:"must have required property 'title'"};e===null?e=[s]:e.push(s),i++}if(r.labels===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"require\
d",params:{missingProperty:"labels"},message:"must have required property 'labels'"};e===null?e=[s]:e.push(s),i++}if(r.parentSessionId===void 0){const s={instancePath:n+"/session",schemaPath:"#/proper\
ties/session/required",keyword:"required",params:{missingProperty:"parentSessionId"},message:"must have required property 'parentSessionId'"};e===null?e=[s]:e.push(s),i++}if(r.continues===void 0){const s={
instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"continues"},message:"must have required property 'continues'"};e===null?e=[s]:e.push(s),
i++}if(r.continuedBy===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"continuedBy"},message:"must have required prope\
rty 'continuedBy'"};e===null?e=[s]:e.push(s),i++}if(r.base===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"base"},message:"\
must have required property 'base'"};e===null?e=[s]:e.push(s),i++}if(r.state===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"\
state"},message:"must have required property 'state'"};e===null?e=[s]:e.push(s),i++}if(r.interruption===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"r\
equired",params:{missingProperty:"interruption"},message:"must have required property 'interruption'"};e===null?e=[s]:e.push(s),i++}if(r.version===void 0){const s={instancePath:n+"/session",schemaPath:"\
#/properties/session/required",keyword:"required",params:{missingProperty:"version"},message:"must have required property 'version'"};e===null?e=[s]:e.push(s),i++}if(r.since===void 0){const s={instancePath:n+
"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"since"},message:"must have required property 'since'"};e===null?e=[s]:e.push(s),i++}if(r.reusableDraft===
void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"reusableDraft"},message:"must have required property 'reusableDraft'"};
e===null?e=[s]:e.push(s),i++}if(r.executionId===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"executionId"},message:"\
must have required property 'executionId'"};e===null?e=[s]:e.push(s),i++}if(r.executionRole===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{
missingProperty:"executionRole"},message:"must have required property 'executionRole'"};e===null?e=[s]:e.push(s),i++}if(r.turnsEnded===void 0){const s={instancePath:n+"/session",schemaPath:"#/properti\
es/session/required",keyword:"required",params:{missingProperty:"turnsEnded"},message:"must have required property 'turnsEnded'"};e===null?e=[s]:e.push(s),i++}if(r.versionAtTurnEnd===void 0){const s={
instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"versionAtTurnEnd"},message:"must have required property 'versionAtTurnEnd'"};e===null?e=
[s]:e.push(s),i++}if(r.lastStopReason===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"lastStopReason"},message:"must\
 have required property 'lastStopReason'"};e===null?e=[s]:e.push(s),i++}if(r.totals===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"required",params:{missingProperty:"\
totals"},message:"must have required property 'totals'"};e===null?e=[s]:e.push(s),i++}if(r.metrics===void 0){const s={instancePath:n+"/session",schemaPath:"#/properties/session/required",keyword:"requ\
ired",params:{missingProperty:"metrics"},message:"must have required property 'metrics'"};e===null?e=[s]:e.push(s),i++}if(r.sessionId!==void 0){let s=r.sessionId;if(typeof s=="string"){if(s.length<1){
const t={instancePath:n+"/session/sessionId",schemaPath:"#/properties/session/properties/sessionId/minLength",keyword:"minLength",params:{limit:1},message:"must NOT have fewer than 1 characters"};e===
null?e=[t]:e.push(t),i++}}else{const t={instancePath:n+"/session/sessionId",schemaPath:"#/properties/session/properties/sessionId/type",keyword:"type",params:{type:"string"},message:"must be string"};
e===null?e=[t]:e.push(t),i++}}if(r.createdAt!==void 0){let s=r.createdAt;if(!(typeof s=="number"&&!(s%1)&&!isNaN(s))){const t={instancePath:n+"/session/createdAt",schemaPath:"#/$defs/Count/type",keyword:"\
type",params:{type:"integer"},message:"must be integer"};e===null?e=[t]:e.push(t),i++}if(typeof s=="number"){if(s<0||isNaN(s)){const t={instancePath:n+"/session/createdAt",schemaPath:"#/$defs/Count/mi\
nimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[t]:e.push(t),i++}if(s>=0xffffffffffff||isNaN(s)){const t={instancePath:n+"/session/createdAt",schemaPath:"\
#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[t]:e.push(t),i++}}}if(r.engine!==void 0&&typeof r.
engine!="string"){const s={instancePath:n+"/session/engine",schemaPath:"#/properties/session/properties/engine/type",keyword:"type",params:{type:"string"},message:"must be string"};e===null?e=[s]:e.push(
s),i++}if(r.cwd!==void 0&&typeof r.cwd!="string"){const s={instancePath:n+"/session/cwd",schemaPath:"#/properties/session/properties/cwd/type",keyword:"type",params:{type:"string"},message:"must be st\
ring"};e===null?e=[s]:e.push(s),i++}if(r.title!==void 0&&typeof r.title!="string"){const s={instancePath:n+"/session/title",schemaPath:"#/properties/session/properties/title/type",keyword:"type",params:{
type:"string"},message:"must be string"};e===null?e=[s]:e.push(s),i++}if(r.labels!==void 0){let s=r.labels;if(s&&typeof s=="object"&&!Array.isArray(s)){for(const t in s)if(typeof s[t]!="string"){const o={
instancePath:n+"/session/labels/"+t.replace(/~/g,"~0").replace(/\//g,"~1"),schemaPath:"#/properties/session/properties/labels/additionalProperties/type",keyword:"type",params:{type:"string"},message:"\
must be string"};e===null?e=[o]:e.push(o),i++}}else{const t={instancePath:n+"/session/labels",schemaPath:"#/properties/session/properties/labels/type",keyword:"type",params:{type:"object"},message:"mu\
st be object"};e===null?e=[t]:e.push(t),i++}}if(r.parentSessionId!==void 0){let s=r.parentSessionId;if(typeof s!="string"&&s!==null){const t={instancePath:n+"/session/parentSessionId",schemaPath:"#/pr\
operties/session/properties/parentSessionId/type",keyword:"type",params:{type:u.properties.session.properties.parentSessionId.type},message:"must be string,null"};e===null?e=[t]:e.push(t),i++}}if(r.continues!==
void 0){let s=r.continues;if(typeof s!="string"&&s!==null){const t={instancePath:n+"/session/continues",schemaPath:"#/properties/session/properties/continues/type",keyword:"type",params:{type:u.properties.
session.properties.continues.type},message:"must be string,null"};e===null?e=[t]:e.push(t),i++}}if(r.continuedBy!==void 0){let s=r.continuedBy;if(typeof s!="string"&&s!==null){const t={instancePath:n+
"/session/continuedBy",schemaPath:"#/properties/session/properties/continuedBy/type",keyword:"type",params:{type:u.properties.session.properties.continuedBy.type},message:"must be string,null"};e===null?
e=[t]:e.push(t),i++}}if(r.base!==void 0){let s=r.base;const t=i;let o=!1;const k=i;if(!(typeof s=="number"&&!(s%1)&&!isNaN(s))){const l={instancePath:n+"/session/base",schemaPath:"#/$defs/Count/type",
keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[l]:e.push(l),i++}if(typeof s=="number"){if(s<0||isNaN(s)){const l={instancePath:n+"/session/base",schemaPath:"#/$defs/Coun\
t/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[l]:e.push(l),i++}if(s>=0xffffffffffff||isNaN(s)){const l={instancePath:n+"/session/base",schemaPath:"#\
/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[l]:e.push(l),i++}}var p=k===i;o=o||p;const P=i;if(s!==
null){const l={instancePath:n+"/session/base",schemaPath:"#/properties/session/properties/base/anyOf/1/type",keyword:"type",params:{type:"null"},message:"must be null"};e===null?e=[l]:e.push(l),i++}var p=P===
i;if(o=o||p,o)i=t,e!==null&&(t?e.length=t:e=null);else{const l={instancePath:n+"/session/base",schemaPath:"#/properties/session/properties/base/anyOf",keyword:"anyOf",params:{},message:"must match a s\
chema in anyOf"};e===null?e=[l]:e.push(l),i++}}if(r.state!==void 0){let s=r.state;if(!(s==="idle"||s==="requires_action"||s==="done")){const t={instancePath:n+"/session/state",schemaPath:"#/properties\
/session/properties/state/enum",keyword:"enum",params:{allowedValues:u.properties.session.properties.state.enum},message:"must be equal to one of the allowed values"};e===null?e=[t]:e.push(t),i++}}if(r.
interruption!==void 0){let s=r.interruption;if(typeof s!="string"&&s!==null){const t={instancePath:n+"/session/interruption",schemaPath:"#/properties/session/properties/interruption/type",keyword:"typ\
e",params:{type:u.properties.session.properties.interruption.type},message:"must be string,null"};e===null?e=[t]:e.push(t),i++}}if(r.version!==void 0){let s=r.version;if(!(typeof s=="number"&&!(s%1)&&
!isNaN(s))){const t={instancePath:n+"/session/version",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[t]:e.push(t),i++}if(typeof s=="numb\
er"){if(s<0||isNaN(s)){const t={instancePath:n+"/session/version",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[t]:e.push(t),
i++}if(s>=0xffffffffffff||isNaN(s)){const t={instancePath:n+"/session/version",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"\
must be < 281474976710655"};e===null?e=[t]:e.push(t),i++}}}if(r.since!==void 0){let s=r.since;if(!(typeof s=="number"&&!(s%1)&&!isNaN(s))){const t={instancePath:n+"/session/since",schemaPath:"#/$defs/\
Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[t]:e.push(t),i++}if(typeof s=="number"){if(s<0||isNaN(s)){const t={instancePath:n+"/session/since",schemaPath:"\
#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[t]:e.push(t),i++}if(s>=0xffffffffffff||isNaN(s)){const t={instancePath:n+"/session/since",
schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[t]:e.push(t),i++}}}if(r.reusableDraft!==
void 0&&typeof r.reusableDraft!="boolean"){const s={instancePath:n+"/session/reusableDraft",schemaPath:"#/properties/session/properties/reusableDraft/type",keyword:"type",params:{type:"boolean"},message:"\
must be boolean"};e===null?e=[s]:e.push(s),i++}if(r.executionId!==void 0){let s=r.executionId;if(typeof s!="string"&&s!==null){const t={instancePath:n+"/session/executionId",schemaPath:"#/properties/s\
ession/properties/executionId/type",keyword:"type",params:{type:u.properties.session.properties.executionId.type},message:"must be string,null"};e===null?e=[t]:e.push(t),i++}}if(r.executionRole!==void 0){
let s=r.executionRole;if(typeof s!="string"&&s!==null){const t={instancePath:n+"/session/executionRole",schemaPath:"#/properties/session/properties/executionRole/type",keyword:"type",params:{type:u.properties.
session.properties.executionRole.type},message:"must be string,null"};e===null?e=[t]:e.push(t),i++}}if(r.turnsEnded!==void 0){let s=r.turnsEnded;if(!(typeof s=="number"&&!(s%1)&&!isNaN(s))){const t={instancePath:n+
"/session/turnsEnded",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[t]:e.push(t),i++}if(typeof s=="number"){if(s<0||isNaN(s)){const t={instancePath:n+
"/session/turnsEnded",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[t]:e.push(t),i++}if(s>=0xffffffffffff||isNaN(s)){const t={
instancePath:n+"/session/turnsEnded",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=
[t]:e.push(t),i++}}}if(r.versionAtTurnEnd!==void 0){let s=r.versionAtTurnEnd;if(!(typeof s=="number"&&!(s%1)&&!isNaN(s))){const t={instancePath:n+"/session/versionAtTurnEnd",schemaPath:"#/$defs/Count/\
type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[t]:e.push(t),i++}if(typeof s=="number"){if(s<0||isNaN(s)){const t={instancePath:n+"/session/versionAtTurnEnd",schemaPath:"\
#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[t]:e.push(t),i++}if(s>=0xffffffffffff||isNaN(s)){const t={instancePath:n+"/session/version\
AtTurnEnd",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[t]:e.push(t),i++}}}if(r.
lastStopReason!==void 0){let s=r.lastStopReason;if(typeof s!="string"&&s!==null){const t={instancePath:n+"/session/lastStopReason",schemaPath:"#/properties/session/properties/lastStopReason/type",keyword:"\
type",params:{type:u.properties.session.properties.lastStopReason.type},message:"must be string,null"};e===null?e=[t]:e.push(t),i++}}if(r.totals!==void 0){let s=r.totals;if(s&&typeof s=="object"&&!Array.
isArray(s)){if(s.tokens===void 0){const t={instancePath:n+"/session/totals",schemaPath:"#/properties/session/properties/totals/required",keyword:"required",params:{missingProperty:"tokens"},message:"m\
ust have required property 'tokens'"};e===null?e=[t]:e.push(t),i++}if(s.cost===void 0){const t={instancePath:n+"/session/totals",schemaPath:"#/properties/session/properties/totals/required",keyword:"r\
equired",params:{missingProperty:"cost"},message:"must have required property 'cost'"};e===null?e=[t]:e.push(t),i++}if(s.costCarried===void 0){const t={instancePath:n+"/session/totals",schemaPath:"#/p\
roperties/session/properties/totals/required",keyword:"required",params:{missingProperty:"costCarried"},message:"must have required property 'costCarried'"};e===null?e=[t]:e.push(t),i++}if(s.costReported===
void 0){const t={instancePath:n+"/session/totals",schemaPath:"#/properties/session/properties/totals/required",keyword:"required",params:{missingProperty:"costReported"},message:"must have required pr\
operty 'costReported'"};e===null?e=[t]:e.push(t),i++}if(s.currency===void 0){const t={instancePath:n+"/session/totals",schemaPath:"#/properties/session/properties/totals/required",keyword:"required",params:{
missingProperty:"currency"},message:"must have required property 'currency'"};e===null?e=[t]:e.push(t),i++}if(s.contextUsed===void 0){const t={instancePath:n+"/session/totals",schemaPath:"#/properties\
/session/properties/totals/required",keyword:"required",params:{missingProperty:"contextUsed"},message:"must have required property 'contextUsed'"};e===null?e=[t]:e.push(t),i++}if(s.contextSize===void 0){
const t={instancePath:n+"/session/totals",schemaPath:"#/properties/session/properties/totals/required",keyword:"required",params:{missingProperty:"contextSize"},message:"must have required property 'c\
ontextSize'"};e===null?e=[t]:e.push(t),i++}if(s.activeMs===void 0){const t={instancePath:n+"/session/totals",schemaPath:"#/properties/session/properties/totals/required",keyword:"required",params:{missingProperty:"\
activeMs"},message:"must have required property 'activeMs'"};e===null?e=[t]:e.push(t),i++}if(s.activeSince===void 0){const t={instancePath:n+"/session/totals",schemaPath:"#/properties/session/properti\
es/totals/required",keyword:"required",params:{missingProperty:"activeSince"},message:"must have required property 'activeSince'"};e===null?e=[t]:e.push(t),i++}if(s.tokens!==void 0){let t=s.tokens;if(typeof t!=
"number"&&t!==null){const o={instancePath:n+"/session/totals/tokens",schemaPath:"#/properties/session/properties/totals/properties/tokens/type",keyword:"type",params:{type:u.properties.session.properties.
totals.properties.tokens.type},message:"must be number,null"};e===null?e=[o]:e.push(o),i++}}if(s.cost!==void 0){let t=s.cost;if(typeof t!="number"&&t!==null){const o={instancePath:n+"/session/totals/c\
ost",schemaPath:"#/properties/session/properties/totals/properties/cost/type",keyword:"type",params:{type:u.properties.session.properties.totals.properties.cost.type},message:"must be number,null"};e===
null?e=[o]:e.push(o),i++}}if(s.costCarried!==void 0){let t=s.costCarried;if(typeof t!="number"&&t!==null){const o={instancePath:n+"/session/totals/costCarried",schemaPath:"#/properties/session/propert\
ies/totals/properties/costCarried/type",keyword:"type",params:{type:u.properties.session.properties.totals.properties.costCarried.type},message:"must be number,null"};e===null?e=[o]:e.push(o),i++}}if(s.
costReported!==void 0){let t=s.costReported;if(typeof t!="number"&&t!==null){const o={instancePath:n+"/session/totals/costReported",schemaPath:"#/properties/session/properties/totals/properties/costRe\
ported/type",keyword:"type",params:{type:u.properties.session.properties.totals.properties.costReported.type},message:"must be number,null"};e===null?e=[o]:e.push(o),i++}}if(s.currency!==void 0){let t=s.
currency;if(typeof t!="string"&&t!==null){const o={instancePath:n+"/session/totals/currency",schemaPath:"#/properties/session/properties/totals/properties/currency/type",keyword:"type",params:{type:u.
properties.session.properties.totals.properties.currency.type},message:"must be string,null"};e===null?e=[o]:e.push(o),i++}}if(s.contextUsed!==void 0){let t=s.contextUsed;if(typeof t!="number"&&t!==null){
const o={instancePath:n+"/session/totals/contextUsed",schemaPath:"#/properties/session/properties/totals/properties/contextUsed/type",keyword:"type",params:{type:u.properties.session.properties.totals.
properties.contextUsed.type},message:"must be number,null"};e===null?e=[o]:e.push(o),i++}}if(s.contextSize!==void 0){let t=s.contextSize;if(typeof t!="number"&&t!==null){const o={instancePath:n+"/sess\
ion/totals/contextSize",schemaPath:"#/properties/session/properties/totals/properties/contextSize/type",keyword:"type",params:{type:u.properties.session.properties.totals.properties.contextSize.type},
message:"must be number,null"};e===null?e=[o]:e.push(o),i++}}if(s.activeMs!==void 0&&typeof s.activeMs!="number"){const t={instancePath:n+"/session/totals/activeMs",schemaPath:"#/properties/session/pr\
operties/totals/properties/activeMs/type",keyword:"type",params:{type:"number"},message:"must be number"};e===null?e=[t]:e.push(t),i++}if(s.activeSince!==void 0){let t=s.activeSince;if(typeof t!="numb\
er"&&t!==null){const o={instancePath:n+"/session/totals/activeSince",schemaPath:"#/properties/session/properties/totals/properties/activeSince/type",keyword:"type",params:{type:u.properties.session.properties.
totals.properties.activeSince.type},message:"must be number,null"};e===null?e=[o]:e.push(o),i++}}}else{const t={instancePath:n+"/session/totals",schemaPath:"#/properties/session/properties/totals/type",
keyword:"type",params:{type:"object"},message:"must be object"};e===null?e=[t]:e.push(t),i++}}if(r.metrics!==void 0){let s=r.metrics;if(s&&typeof s=="object"&&!Array.isArray(s)){if(s.turnsStarted===void 0){
const t={instancePath:n+"/session/metrics",schemaPath:"#/properties/session/properties/metrics/required",keyword:"required",params:{missingProperty:"turnsStarted"},message:"must have required property\
 'turnsStarted'"};e===null?e=[t]:e.push(t),i++}if(s.turnsCompleted===void 0){const t={instancePath:n+"/session/metrics",schemaPath:"#/properties/session/properties/metrics/required",keyword:"required",
params:{missingProperty:"turnsCompleted"},message:"must have required property 'turnsCompleted'"};e===null?e=[t]:e.push(t),i++}if(s.toolCallsStarted===void 0){const t={instancePath:n+"/session/metrics",
schemaPath:"#/properties/session/properties/metrics/required",keyword:"required",params:{missingProperty:"toolCallsStarted"},message:"must have required property 'toolCallsStarted'"};e===null?e=[t]:e.
push(t),i++}if(s.toolCallsFinished===void 0){const t={instancePath:n+"/session/metrics",schemaPath:"#/properties/session/properties/metrics/required",keyword:"required",params:{missingProperty:"toolCa\
llsFinished"},message:"must have required property 'toolCallsFinished'"};e===null?e=[t]:e.push(t),i++}if(s.errors===void 0){const t={instancePath:n+"/session/metrics",schemaPath:"#/properties/session/\
properties/metrics/required",keyword:"required",params:{missingProperty:"errors"},message:"must have required property 'errors'"};e===null?e=[t]:e.push(t),i++}if(s.turnsStarted!==void 0){let t=s.turnsStarted;
if(!(typeof t=="number"&&!(t%1)&&!isNaN(t))){const o={instancePath:n+"/session/metrics/turnsStarted",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===
null?e=[o]:e.push(o),i++}if(typeof t=="number"){if(t<0||isNaN(t)){const o={instancePath:n+"/session/metrics/turnsStarted",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},
message:"must be >= 0"};e===null?e=[o]:e.push(o),i++}if(t>=0xffffffffffff||isNaN(t)){const o={instancePath:n+"/session/metrics/turnsStarted",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclus\
iveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[o]:e.push(o),i++}}}if(s.turnsCompleted!==void 0){let t=s.turnsCompleted;if(!(typeof t=="number"&&
!(t%1)&&!isNaN(t))){const o={instancePath:n+"/session/metrics/turnsCompleted",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[o]:e.push(o),
i++}if(typeof t=="number"){if(t<0||isNaN(t)){const o={instancePath:n+"/session/metrics/turnsCompleted",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"mu\
st be >= 0"};e===null?e=[o]:e.push(o),i++}if(t>=0xffffffffffff||isNaN(t)){const o={instancePath:n+"/session/metrics/turnsCompleted",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximu\
m",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[o]:e.push(o),i++}}}if(s.toolCallsStarted!==void 0){let t=s.toolCallsStarted;if(!(typeof t=="number"&&!(t%
1)&&!isNaN(t))){const o={instancePath:n+"/session/metrics/toolCallsStarted",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[o]:e.push(o),i++}
if(typeof t=="number"){if(t<0||isNaN(t)){const o={instancePath:n+"/session/metrics/toolCallsStarted",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must\
 be >= 0"};e===null?e=[o]:e.push(o),i++}if(t>=0xffffffffffff||isNaN(t)){const o={instancePath:n+"/session/metrics/toolCallsStarted",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximu\
m",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[o]:e.push(o),i++}}}if(s.toolCallsFinished!==void 0){let t=s.toolCallsFinished;if(!(typeof t=="number"&&
!(t%1)&&!isNaN(t))){const o={instancePath:n+"/session/metrics/toolCallsFinished",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[o]:e.push(
o),i++}if(typeof t=="number"){if(t<0||isNaN(t)){const o={instancePath:n+"/session/metrics/toolCallsFinished",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"\
must be >= 0"};e===null?e=[o]:e.push(o),i++}if(t>=0xffffffffffff||isNaN(t)){const o={instancePath:n+"/session/metrics/toolCallsFinished",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveM\
aximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[o]:e.push(o),i++}}}if(s.errors!==void 0){let t=s.errors;if(!(typeof t=="number"&&!(t%1)&&!isNaN(t))){
const o={instancePath:n+"/session/metrics/errors",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[o]:e.push(o),i++}if(typeof t=="number"){
if(t<0||isNaN(t)){const o={instancePath:n+"/session/metrics/errors",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[o]:e.push(
o),i++}if(t>=0xffffffffffff||isNaN(t)){const o={instancePath:n+"/session/metrics/errors",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},
message:"must be < 281474976710655"};e===null?e=[o]:e.push(o),i++}}}}else{const t={instancePath:n+"/session/metrics",schemaPath:"#/properties/session/properties/metrics/type",keyword:"type",params:{type:"\
object"},message:"must be object"};e===null?e=[t]:e.push(t),i++}}}else{const s={instancePath:n+"/session",schemaPath:"#/properties/session/type",keyword:"type",params:{type:"object"},message:"must be \
object"};e===null?e=[s]:e.push(s),i++}}if(a.offers!==void 0){let r=a.offers;if(r&&typeof r=="object"&&!Array.isArray(r)){if(r.commands===void 0){const s={instancePath:n+"/offers",schemaPath:"#/propert\
ies/offers/required",keyword:"required",params:{missingProperty:"commands"},message:"must have required property 'commands'"};e===null?e=[s]:e.push(s),i++}if(r.configOptions===void 0){const s={instancePath:n+
"/offers",schemaPath:"#/properties/offers/required",keyword:"required",params:{missingProperty:"configOptions"},message:"must have required property 'configOptions'"};e===null?e=[s]:e.push(s),i++}if(r.
modes===void 0){const s={instancePath:n+"/offers",schemaPath:"#/properties/offers/required",keyword:"required",params:{missingProperty:"modes"},message:"must have required property 'modes'"};e===null?
e=[s]:e.push(s),i++}if(r.commands!==void 0&&!Array.isArray(r.commands)){const s={instancePath:n+"/offers/commands",schemaPath:"#/properties/offers/properties/commands/type",keyword:"type",params:{type:"\
array"},message:"must be array"};e===null?e=[s]:e.push(s),i++}if(r.configOptions!==void 0&&!Array.isArray(r.configOptions)){const s={instancePath:n+"/offers/configOptions",schemaPath:"#/properties/off\
ers/properties/configOptions/type",keyword:"type",params:{type:"array"},message:"must be array"};e===null?e=[s]:e.push(s),i++}if(r.modes!==void 0){let s=r.modes;if(!(s&&typeof s=="object"&&!Array.isArray(
s))&&s!==null){const t={instancePath:n+"/offers/modes",schemaPath:"#/properties/offers/properties/modes/type",keyword:"type",params:{type:u.properties.offers.properties.modes.type},message:"must be ob\
ject,null"};e===null?e=[t]:e.push(t),i++}}}else{const s={instancePath:n+"/offers",schemaPath:"#/properties/offers/type",keyword:"type",params:{type:"object"},message:"must be object"};e===null?e=[s]:e.
push(s),i++}}if(a.agent!==void 0){let r=a.agent;if(!(r&&typeof r=="object"&&!Array.isArray(r))&&r!==null){const s={instancePath:n+"/agent",schemaPath:"#/properties/agent/type",keyword:"type",params:{type:u.
properties.agent.type},message:"must be object,null"};e===null?e=[s]:e.push(s),i++}if(r&&typeof r=="object"&&!Array.isArray(r)){if(r.agentId===void 0){const s={instancePath:n+"/agent",schemaPath:"#/pr\
operties/agent/required",keyword:"required",params:{missingProperty:"agentId"},message:"must have required property 'agentId'"};e===null?e=[s]:e.push(s),i++}if(r.abilities===void 0){const s={instancePath:n+
"/agent",schemaPath:"#/properties/agent/required",keyword:"required",params:{missingProperty:"abilities"},message:"must have required property 'abilities'"};e===null?e=[s]:e.push(s),i++}if(r.agentId!==
void 0&&typeof r.agentId!="string"){const s={instancePath:n+"/agent/agentId",schemaPath:"#/properties/agent/properties/agentId/type",keyword:"type",params:{type:"string"},message:"must be string"};e===
null?e=[s]:e.push(s),i++}if(r.abilities!==void 0){let s=r.abilities;if(!(s&&typeof s=="object"&&!Array.isArray(s))&&s!==null){const t={instancePath:n+"/agent/abilities",schemaPath:"#/properties/agent/\
properties/abilities/type",keyword:"type",params:{type:u.properties.agent.properties.abilities.type},message:"must be object,null"};e===null?e=[t]:e.push(t),i++}}}}if(a.check!==void 0){let r=a.check;if(!(typeof r==
"number"&&!(r%1)&&!isNaN(r))){const s={instancePath:n+"/check",schemaPath:"#/$defs/Check/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[s]:e.push(s),i++}if(typeof r==
"number"){if(r>4294967295||isNaN(r)){const s={instancePath:n+"/check",schemaPath:"#/$defs/Check/maximum",keyword:"maximum",params:{comparison:"<=",limit:4294967295},message:"must be <= 4294967295"};e===
null?e=[s]:e.push(s),i++}if(r<0||isNaN(r)){const s={instancePath:n+"/check",schemaPath:"#/$defs/Check/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[s]:
e.push(s),i++}}}}else{const r={instancePath:n,schemaPath:"#/type",keyword:"type",params:{type:"object"},message:"must be object"};e===null?e=[r]:e.push(r),i++}return d.errors=e,i===0}d.evaluated={props:{
type:!0,firstSequence:!0,nextSequence:!0,session:!0,endedOnBudget:!0,offers:!0,agent:!0,check:!0,isTitleFromHost:!0},dynamicProps:!1,dynamicItems:!1};const C=c,S={description:"An agent process that th\
e session was on. The frames of the agent's own log follow it.",type:"object",properties:{type:{const:"agent"},firstSequence:{description:"The sequence of the first frame that follows.",$ref:"#/$defs/\
Count"},nextSequence:{description:"One more than the sequence of the last frame that follows.",$ref:"#/$defs/Count"},agentId:{type:"string"},engine:{type:"string"},startedAt:{$ref:"#/$defs/Count"},check:{
$ref:"#/$defs/Check"}},required:["type","firstSequence","nextSequence","agentId","engine","startedAt","check"]};function c(a,{instancePath:n="",parentData:y,parentDataProperty:h,rootData:g=a,dynamicAnchors:b={}}={}){
let e=null,i=0;const m=c.evaluated;if(m.dynamicProps&&(m.props=void 0),m.dynamicItems&&(m.items=void 0),a&&typeof a=="object"&&!Array.isArray(a)){if(a.type===void 0){const p={instancePath:n,schemaPath:"\
#/required",keyword:"required",params:{missingProperty:"type"},message:"must have required property 'type'"};e===null?e=[p]:e.push(p),i++}if(a.firstSequence===void 0){const p={instancePath:n,schemaPath:"\
#/required",keyword:"required",params:{missingProperty:"firstSequence"},message:"must have required property 'firstSequence'"};e===null?e=[p]:e.push(p),i++}if(a.nextSequence===void 0){const p={instancePath:n,
schemaPath:"#/required",keyword:"required",params:{missingProperty:"nextSequence"},message:"must have required property 'nextSequence'"};e===null?e=[p]:e.push(p),i++}if(a.agentId===void 0){const p={instancePath:n,
schemaPath:"#/required",keyword:"required",params:{missingProperty:"agentId"},message:"must have required property 'agentId'"};e===null?e=[p]:e.push(p),i++}if(a.engine===void 0){const p={instancePath:n,
schemaPath:"#/required",keyword:"required",params:{missingProperty:"engine"},message:"must have required property 'engine'"};e===null?e=[p]:e.push(p),i++}if(a.startedAt===void 0){const p={instancePath:n,
schemaPath:"#/required",keyword:"required",params:{missingProperty:"startedAt"},message:"must have required property 'startedAt'"};e===null?e=[p]:e.push(p),i++}if(a.check===void 0){const p={instancePath:n,
schemaPath:"#/required",keyword:"required",params:{missingProperty:"check"},message:"must have required property 'check'"};e===null?e=[p]:e.push(p),i++}if(a.type!==void 0&&a.type!=="agent"){const p={instancePath:n+
"/type",schemaPath:"#/properties/type/const",keyword:"const",params:{allowedValue:"agent"},message:"must be equal to constant"};e===null?e=[p]:e.push(p),i++}if(a.firstSequence!==void 0){let p=a.firstSequence;
if(!(typeof p=="number"&&!(p%1)&&!isNaN(p))){const r={instancePath:n+"/firstSequence",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[r]:e.
push(r),i++}if(typeof p=="number"){if(p<0||isNaN(p)){const r={instancePath:n+"/firstSequence",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= \
0"};e===null?e=[r]:e.push(r),i++}if(p>=0xffffffffffff||isNaN(p)){const r={instancePath:n+"/firstSequence",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",
limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[r]:e.push(r),i++}}}if(a.nextSequence!==void 0){let p=a.nextSequence;if(!(typeof p=="number"&&!(p%1)&&!isNaN(p))){const r={instancePath:n+
"/nextSequence",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[r]:e.push(r),i++}if(typeof p=="number"){if(p<0||isNaN(p)){const r={instancePath:n+
"/nextSequence",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[r]:e.push(r),i++}if(p>=0xffffffffffff||isNaN(p)){const r={instancePath:n+
"/nextSequence",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[r]:e.push(r),i++}}}
if(a.agentId!==void 0&&typeof a.agentId!="string"){const p={instancePath:n+"/agentId",schemaPath:"#/properties/agentId/type",keyword:"type",params:{type:"string"},message:"must be string"};e===null?e=
[p]:e.push(p),i++}if(a.engine!==void 0&&typeof a.engine!="string"){const p={instancePath:n+"/engine",schemaPath:"#/properties/engine/type",keyword:"type",params:{type:"string"},message:"must be string"};
e===null?e=[p]:e.push(p),i++}if(a.startedAt!==void 0){let p=a.startedAt;if(!(typeof p=="number"&&!(p%1)&&!isNaN(p))){const r={instancePath:n+"/startedAt",schemaPath:"#/$defs/Count/type",keyword:"type",
params:{type:"integer"},message:"must be integer"};e===null?e=[r]:e.push(r),i++}if(typeof p=="number"){if(p<0||isNaN(p)){const r={instancePath:n+"/startedAt",schemaPath:"#/$defs/Count/minimum",keyword:"\
minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[r]:e.push(r),i++}if(p>=0xffffffffffff||isNaN(p)){const r={instancePath:n+"/startedAt",schemaPath:"#/$defs/Count/exclusiveM\
aximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[r]:e.push(r),i++}}}if(a.check!==void 0){let p=a.check;if(!(typeof p=="n\
umber"&&!(p%1)&&!isNaN(p))){const r={instancePath:n+"/check",schemaPath:"#/$defs/Check/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[r]:e.push(r),i++}if(typeof p==
"number"){if(p>4294967295||isNaN(p)){const r={instancePath:n+"/check",schemaPath:"#/$defs/Check/maximum",keyword:"maximum",params:{comparison:"<=",limit:4294967295},message:"must be <= 4294967295"};e===
null?e=[r]:e.push(r),i++}if(p<0||isNaN(p)){const r={instancePath:n+"/check",schemaPath:"#/$defs/Check/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[r]:
e.push(r),i++}}}}else{const p={instancePath:n,schemaPath:"#/type",keyword:"type",params:{type:"object"},message:"must be object"};e===null?e=[p]:e.push(p),i++}return c.errors=e,i===0}c.evaluated={props:{
type:!0,firstSequence:!0,nextSequence:!0,agentId:!0,engine:!0,startedAt:!0,check:!0},dynamicProps:!1,dynamicItems:!1};const $=f,q={description:"A frame of the nearest session or agent record above it.\
 Sequences have no gaps.",type:"object",properties:{type:{const:"frame"},sequence:{$ref:"#/$defs/Count"},recordedAt:{$ref:"#/$defs/Count"},kind:{enum:["notification","request","response","note","other"]},
direction:{enum:["in","out"]},line:{description:"The frame's exact text, which must be one JSON object within the runtime's limit on nesting.",type:"string",not:{type:"string",pattern:"\\n"}},replay:{
const:!0},aside:{const:!0},actor:{type:"string"},check:{$ref:"#/$defs/Check"}},required:["type","sequence","recordedAt","kind","direction","line","check"]},w=new RegExp("\\n","u");function f(a,{instancePath:n="",
parentData:y,parentDataProperty:h,rootData:g=a,dynamicAnchors:b={}}={}){let e=null,i=0;const m=f.evaluated;if(m.dynamicProps&&(m.props=void 0),m.dynamicItems&&(m.items=void 0),a&&typeof a=="object"&&!Array.
isArray(a)){if(a.type===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"type"},message:"must have required property 'type'"};e===null?e=[r]:e.push(r),
i++}if(a.sequence===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"sequence"},message:"must have required property 'sequence'"};e===null?e=[r]:e.push(
r),i++}if(a.recordedAt===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"recordedAt"},message:"must have required property 'recordedAt'"};e===null?e=
[r]:e.push(r),i++}if(a.kind===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"kind"},message:"must have required property 'kind'"};e===null?e=[r]:e.
push(r),i++}if(a.direction===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"direction"},message:"must have required property 'direction'"};e===null?
e=[r]:e.push(r),i++}if(a.line===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"line"},message:"must have required property 'line'"};e===null?e=[r]:
e.push(r),i++}if(a.check===void 0){const r={instancePath:n,schemaPath:"#/required",keyword:"required",params:{missingProperty:"check"},message:"must have required property 'check'"};e===null?e=[r]:e.push(
r),i++}if(a.type!==void 0&&a.type!=="frame"){const r={instancePath:n+"/type",schemaPath:"#/properties/type/const",keyword:"const",params:{allowedValue:"frame"},message:"must be equal to constant"};e===
null?e=[r]:e.push(r),i++}if(a.sequence!==void 0){let r=a.sequence;if(!(typeof r=="number"&&!(r%1)&&!isNaN(r))){const s={instancePath:n+"/sequence",schemaPath:"#/$defs/Count/type",keyword:"type",params:{
type:"integer"},message:"must be integer"};e===null?e=[s]:e.push(s),i++}if(typeof r=="number"){if(r<0||isNaN(r)){const s={instancePath:n+"/sequence",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",
params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[s]:e.push(s),i++}if(r>=0xffffffffffff||isNaN(r)){const s={instancePath:n+"/sequence",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"\
exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must be < 281474976710655"};e===null?e=[s]:e.push(s),i++}}}if(a.recordedAt!==void 0){let r=a.recordedAt;if(!(typeof r=="number"&&
!(r%1)&&!isNaN(r))){const s={instancePath:n+"/recordedAt",schemaPath:"#/$defs/Count/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[s]:e.push(s),i++}if(typeof r=="n\
umber"){if(r<0||isNaN(r)){const s={instancePath:n+"/recordedAt",schemaPath:"#/$defs/Count/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[s]:e.push(s),i++}
if(r>=0xffffffffffff||isNaN(r)){const s={instancePath:n+"/recordedAt",schemaPath:"#/$defs/Count/exclusiveMaximum",keyword:"exclusiveMaximum",params:{comparison:"<",limit:0xffffffffffff},message:"must \
be < 281474976710655"};e===null?e=[s]:e.push(s),i++}}}if(a.kind!==void 0){let r=a.kind;if(!(r==="notification"||r==="request"||r==="response"||r==="note"||r==="other")){const s={instancePath:n+"/kind",
schemaPath:"#/properties/kind/enum",keyword:"enum",params:{allowedValues:q.properties.kind.enum},message:"must be equal to one of the allowed values"};e===null?e=[s]:e.push(s),i++}}if(a.direction!==void 0){
let r=a.direction;if(!(r==="in"||r==="out")){const s={instancePath:n+"/direction",schemaPath:"#/properties/direction/enum",keyword:"enum",params:{allowedValues:q.properties.direction.enum},message:"mu\
st be equal to one of the allowed values"};e===null?e=[s]:e.push(s),i++}}if(a.line!==void 0){let r=a.line;if(typeof r!="string"){const o={instancePath:n+"/line",schemaPath:"#/properties/line/type",keyword:"\
type",params:{type:"string"},message:"must be string"};e===null?e=[o]:e.push(o),i++}const s=i,t=i;if(i===t)if(typeof r=="string"){if(!w.test(r)){const o={};e===null?e=[o]:e.push(o),i++}}else{const o={};
e===null?e=[o]:e.push(o),i++}var p=t===i;if(p){const o={instancePath:n+"/line",schemaPath:"#/properties/line/not",keyword:"not",params:{},message:"must NOT be valid"};e===null?e=[o]:e.push(o),i++}else
i=s,e!==null&&(s?e.length=s:e=null)}if(a.replay!==void 0&&a.replay!==!0){const r={instancePath:n+"/replay",schemaPath:"#/properties/replay/const",keyword:"const",params:{allowedValue:!0},message:"must\
 be equal to constant"};e===null?e=[r]:e.push(r),i++}if(a.aside!==void 0&&a.aside!==!0){const r={instancePath:n+"/aside",schemaPath:"#/properties/aside/const",keyword:"const",params:{allowedValue:!0},
message:"must be equal to constant"};e===null?e=[r]:e.push(r),i++}if(a.actor!==void 0&&typeof a.actor!="string"){const r={instancePath:n+"/actor",schemaPath:"#/properties/actor/type",keyword:"type",params:{
type:"string"},message:"must be string"};e===null?e=[r]:e.push(r),i++}if(a.check!==void 0){let r=a.check;if(!(typeof r=="number"&&!(r%1)&&!isNaN(r))){const s={instancePath:n+"/check",schemaPath:"#/$de\
fs/Check/type",keyword:"type",params:{type:"integer"},message:"must be integer"};e===null?e=[s]:e.push(s),i++}if(typeof r=="number"){if(r>4294967295||isNaN(r)){const s={instancePath:n+"/check",schemaPath:"\
#/$defs/Check/maximum",keyword:"maximum",params:{comparison:"<=",limit:4294967295},message:"must be <= 4294967295"};e===null?e=[s]:e.push(s),i++}if(r<0||isNaN(r)){const s={instancePath:n+"/check",schemaPath:"\
#/$defs/Check/minimum",keyword:"minimum",params:{comparison:">=",limit:0},message:"must be >= 0"};e===null?e=[s]:e.push(s),i++}}}}else{const r={instancePath:n,schemaPath:"#/type",keyword:"type",params:{
type:"object"},message:"must be object"};e===null?e=[r]:e.push(r),i++}return f.errors=e,i===0}f.evaluated={props:{type:!0,sequence:!0,recordedAt:!0,kind:!0,direction:!0,line:!0,replay:!0,aside:!0,actor:!0,
check:!0},dynamicProps:!1,dynamicItems:!1};export{C as agent,$ as frame,v as session};
export const FIELDS = {
  "session": [
    "type",
    "firstSequence",
    "nextSequence",
    "session.sessionId",
    "session.createdAt",
    "session.engine",
    "session.cwd",
    "session.title",
    "session.labels",
    "session.parentSessionId",
    "session.continues",
    "session.continuedBy",
    "session.base",
    "session.state",
    "session.interruption",
    "session.version",
    "session.since",
    "session.reusableDraft",
    "session.executionId",
    "session.executionRole",
    "session.turnsEnded",
    "session.versionAtTurnEnd",
    "session.lastStopReason",
    "session.totals.tokens",
    "session.totals.cost",
    "session.totals.costCarried",
    "session.totals.costReported",
    "session.totals.currency",
    "session.totals.contextUsed",
    "session.totals.contextSize",
    "session.totals.activeMs",
    "session.totals.activeSince",
    "session.metrics.turnsStarted",
    "session.metrics.turnsCompleted",
    "session.metrics.toolCallsStarted",
    "session.metrics.toolCallsFinished",
    "session.metrics.errors",
    "endedOnBudget",
    "offers.commands",
    "offers.configOptions",
    "offers.modes",
    "offers.models",
    "agent",
    "check",
    "isTitleFromHost"
  ],
  "agent": [
    "type",
    "firstSequence",
    "nextSequence",
    "agentId",
    "engine",
    "startedAt",
    "check"
  ],
  "frame": [
    "type",
    "sequence",
    "recordedAt",
    "kind",
    "direction",
    "line",
    "replay",
    "aside",
    "actor",
    "check"
  ]
};
