import pytest

from stethos_common.joint_channels import is_joint_log, joints_of
from stethos_common.profiles import Channel


def channels(headings):
    return tuple(Channel(*each.partition("|")[::2]) for each in headings.split(","))


@pytest.mark.parametrize(
    ("headings", "name"),
    [
        ("actual_q_0,actual_qd_0,actual_current_0,target_q_0,target_current_0,target_moment_0", "joint 0"),
        ("q[3],dq[3],tau_J[3],q_d[3],tau_J_d[3],tau_ext_hat_filtered[3],dtau_J[3]", "joint 3"),
        ("q1,qd1,tau1,qdd1", "joint 1"),
        ("Position_J2|rad,Speed_J2|rad/s,Torque_J2|Nm", "joint 2"),
        ("$AXIS_ACT.A4,$VEL_AXIS_ACT[4],$CURR_ACT[4]", "joint 4"),
        ("A1|deg,A1_vel|deg/s,A1_trq|Nm", "joint 1"),
        ("rax_5|deg,Speed axis 5|rpm,Torque axis 5|%", "joint 5"),
        ("J6 position,J6 velocity,J6 current,J6 torque", "joint 6"),
        ("elbow_joint/position,elbow_joint/velocity,elbow_joint/effort", "elbow_joint"),
        ("panda_joint2_position,panda_joint2_velocity,panda_joint2_effort", "panda_joint2"),
        ("position,speed,torque", "joint"),
    ],
)
def test_controllers_headings(headings, name):
    (joint,) = joints_of(channels(headings))
    assert joint[:4] == (name, 0, 1, 2)
    assert is_joint_log(channels(headings), 500, on_robot=False, expects_waveform=True)


def test_declared_roles_and_parts_come_before_names():
    roles = ("position", "speed", "torque")
    declared = tuple(Channel(f"vib_{place}", "", "Joint 4", role=role) for place, role in enumerate(roles))
    assert [joint[:4] for joint in joints_of(declared)] == [("joint 4", 0, 1, 2)]


@pytest.mark.parametrize(
    "headings",
    [
        "current_1|A,current_2|A,current_3|A",
        "speed_1|rpm,current_1|A,speed_2|rpm,current_2|A",
        "axis1|g,axis2|g,axis3|g",
        "velocity_axis_1|mm/s,velocity_axis_2|mm/s",
        "a1,a2,a3",
        "x|g,speed|rpm,torque|Nm",
        "current_j2|A",
        "gyro_x|rad/s,gyro_y|rad/s,acc_x|m/s2",
        "gyro axis 1|deg/s,acc axis 1|g",
        "ax,ay,az,q0,q1,q2,q3",
        "Current 1|A,Current 2|A,Current 3|A,Q1|kvar,Q2|kvar,Q3|kvar",
        "axis1_vel,axis2_vel,axis3_vel",
        "Pos 1 axis x,Pos 2 axis x",
        "Shaft position A1|µm,Current A1|A",
        "elbow_velocity,flange_velocity",
        "A1|A,A2|A,A3|A",
        "x|g,Torque A1|Nm",
        "x|g,angle|deg,speed|rpm,torque|Nm",
        "ia|A,ib|A,ic|A,theta|rad,speed|rad/s,torque|Nm",
        "current_1,current_2,current_3,angle_1|deg,speed_1|rpm",
    ],
)
def test_other_signals_are_no_joint_log(headings):
    assert not is_joint_log(channels(headings), 1000, on_robot=False, expects_waveform=False)


@pytest.mark.parametrize(
    "headings",
    [
        "q1,q2,q3,q4,q5,q6",
        "j1_pos|rad,j2_pos|rad",
        "A1|A,A2|A,A3|A,A4|A,A5|A,A6|A",
        "j1_pos|counts,j1_current|A,x|g",
        "position|deg,speed|rpm,torque|Nm",
        "pos_1,vel_1,current_1,pos_2,vel_2,current_2,pos_3,vel_3,current_3",
    ],
)
def test_a_log_with_few_signals_or_plain_names_is_still_one(headings):
    assert is_joint_log(channels(headings), 500, on_robot=False, expects_waveform=False)


def test_currents_alone_are_a_log_unless_waveforms_are_expected():
    currents = channels("Current_J1|A,Current_J2|A,Current_J3|A")
    found = [is_joint_log(currents, 125, on_robot=False, expects_waveform=each) for each in (False, True)]
    assert found == [True, False]
